"""The policy editor's part of a page."""

import tomllib

from policylab.reports.markup import el, join
from policylab.scorer.file.loading import BUNDLED, load_policy, parse_policy
from policylab.web.site.pages import fill
from policylab.web.view.editor.form import Form


def editor_part(policy: str, form_label: str = "Edit as a form") -> str:
    examples = sorted(BUNDLED.glob("*.toml"))
    return fill(
        "editor.part.html",
        bundled=join(el("option", load_policy(path).name, value=path.stem) for path in examples),
        summary=Form(tomllib.loads(policy), parse_policy(policy)).summary(),
        form_label=form_label,
        policy_text=join(policy),
    )
