"""The workbench's page, and the same page with the sample month, whose storage is its own."""

from dataclasses import replace

from policylab.reports.markup import el, join
from policylab.scorer.file.loading import BUNDLED, read_policy_text
from policylab.web.site.archives import Files, own_files
from policylab.web.site.pages import Page
from policylab.web.site.rules import editor_part

_FORM = "See the rules, or edit as a form"
_ENDPOINTS = "https: http://localhost:* http://127.0.0.1:*"  # Of a model that the visitor names.


def workbench_pages() -> list[Page]:
    styles = own_files("policylab.replies", "review/review.css")
    styles |= own_files("policylab.web", "page/workbench/workbench.css")
    link = {"class_": "button", "data_testid": "sample"}
    own = {
        "place": "workbench",
        "other": el("p", el("a", "See an invented sample month", href="sample.html", **link)),
        "editor": editor_part(read_policy_text(BUNDLED / "support.toml"), _FORM),
    }
    said = "This is a sample: the shop, its team and its customers are invented. "
    sample = {
        "place": "sample",
        "other": join(
            el("p", said, "Nothing that you do here touches your own review.", class_="edited"),
            el("p", el("a", "Review your own replies", href="workbench.html", class_="button")),
        ),
        "editor": editor_part(_sample("policy.toml").decode(), _FORM),
    }
    style = "".join(each.decode() for each in styles.values())
    page = Page(
        "workbench",
        "workbench.html",
        "Workbench",
        "workbench.html",
        own,
        "workbench/main.py",
        "",
        style,
        connects=_ENDPOINTS,
    )
    return [
        page,
        replace(
            page, file="sample.html", link="Sample month", values=sample, listed=False, connects=""
        ),
    ]


def sample_files() -> Files:
    return {"sample.csv": _sample("month.csv")}


def _sample(name: str) -> bytes:
    return own_files("policylab.replies", f"sample/{name}")[f"sample/{name}"]
