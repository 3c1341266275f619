"""The workbench's page, and the sample month that it opens."""

from policylab.web.site.archives import Files, own_files
from policylab.web.site.pages import Page
from policylab.web.site.rules import rules_part


def workbench_page() -> Page:
    styles = own_files("policylab.replies", "review/review.css")
    styles |= own_files("policylab.web", "page/rules.css", "page/workbench.css")
    return Page(
        "workbench",
        "workbench.html",
        "Workbench",
        "workbench.html",
        {"rules": rules_part()},
        "workbench.py",
        packages="",
        style="".join(each.decode() for each in styles.values()),
    )


def sample_files() -> Files:
    return {"sample.csv": own_files("policylab.replies", "sample/month.csv")["sample/month.csv"]}
