"""The policy editor's part of a page."""

import tomllib

from policylab.reports.markup import el, join
from policylab.scorer.file.loading import BUNDLED, load_policy, parse_policy
from policylab.web.site.pages import fill
from policylab.web.view.controls import button
from policylab.web.view.editor.form import Form


def editor_part(policy: str, form_label: str = "Edit as a form", hands_over: bool = True) -> str:
    examples = sorted(BUNDLED.glob("*.toml"))
    names = {"id": "policy-watch", "data_testid": "rules-watch", "type": "button"}
    watch = button("Watch a model learn these rules", "edit.watch", {}, **names)
    return fill(
        "editor.part.html",
        bundled=join(el("option", load_policy(path).name, value=path.stem) for path in examples),
        summary=Form(tomllib.loads(policy), parse_policy(policy)).summary(),
        form_label=form_label,
        watch=watch if hands_over else "",
        policy_text=join(policy),
    )
