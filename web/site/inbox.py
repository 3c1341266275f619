"""The inbox lesson's page."""

import json
import math

from policylab.reports.markup import join
from policylab.routing.vocabulary import ROUTES
from policylab.routing.vocabulary_file import DEFAULT_VOCABULARY
from policylab.static import STATIC
from policylab.web.lessons import wording
from policylab.web.site.pages import Page
from policylab.web.view.comparison import definitions
from policylab.web.view.controls import button


def inbox_page() -> Page:
    counts = json.loads((STATIC / "routing.json").read_bytes())["counts"]
    n = sum(counts.values())
    by_hand, waiting = {"stage": "setup", "who": "hand"}, {"data_waits": True, "disabled": True}
    routes = (button(r, "move", by_hand | {"route": r}, type="button", **waiting) for r in ROUTES)
    values = {
        "routes": join(routes),
        "vocabulary": join(DEFAULT_VOCABULARY.read_text(encoding="utf-8")),
        "goals": join(wording("inbox")["goals"]),
        "metrics": definitions(wording("metrics")["inbox"]),
        "measured": (
            f"Of {n} model-written and model-labelled messages for one team, on which the "
            f"vocabulary was not tuned, the shipped weights sent {counts['right'] / n:.0%} to that team, "
            f"{counts['another team'] / n:.1%} to another, and the rest to a person."
        ),
        # The fewest flawless trials that a router any worse would pass less than one time in twenty.
        "needed": f"{math.ceil(math.log(0.05) / math.log(0.99999)):,}",
    }
    return Page("inbox", "inbox.html", "Inbox routing", "inbox.html", values, "inbox/main.py")
