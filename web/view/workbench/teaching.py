"""A batch of doubtful sentences, to be marked."""

from collections.abc import Sequence
from dataclasses import dataclass

from policylab.reports.markup import Html, el, join
from policylab.scorer.meanings import Meaning
from policylab.web.view.controls import button, chooser

YES, NO, UNSURE = "yes", "no", "unsure"
_BUTTONS = ((YES, "Yes", "y"), (NO, "No", "n"), (UNSURE, "Skip", "s"))


@dataclass(frozen=True)
class Doubt:
    """`text` is masked, and `origin` a digest of the sentence as it was written. The `odds` that it
    has the meaning are None if that was not fitted. Once it `is_learned`, it is in the policy."""

    meaning: str
    text: str
    origin: str
    odds: float | None
    said: str = ""
    is_learned: bool = False


def meaning_chooser(meanings: Sequence[Meaning], chosen: str) -> Html:
    options = {"": "Choose…"} | {it.id: f"The {it.speaker} {it.means}" for it in meanings}
    return join(chooser("taught", "Meaning to teach", options, chosen, data_change="teach.choose"))


def batch_view(meaning: Meaning, batch: Sequence[Doubt]) -> Html:
    """The reader's own guess is not shown, since it would sway the marks that it is measured by."""
    if not batch:
        cause = f"These replies have no more English sentences of the {meaning.speaker}'s to mark."
        return el("p", cause, " Bring more in step 2.")
    unfitted = "It is not fitted yet, so these were chosen by their words."
    return join(
        el("p", "Is this a sentence that ", el("b", meaning.means), "?", id="teaching-question"),
        el("p", unfitted, class_="note") if all(each.odds is None for each in batch) else None,
        el("ol", (_row(*each) for each in enumerate(batch)), aria_labelledby="teaching-question"),
    )


def _row(number: int, doubt: Doubt) -> Html:
    name = f"doubt-{number}"
    buttons = (
        button(
            label,
            "teach.mark",
            {"sentence": doubt.text, "said": "" if said == doubt.said else said},
            data_key=key,
            aria_pressed=str(said == doubt.said).lower(),
            aria_describedby=f"{name}-text",
        )
        for said, label, key in _BUTTONS
    )
    text = el("span", doubt.text, id=f"{name}-text")
    return el("li", text, el("span", buttons), id=name, tabindex=0, data_testid="doubt")
