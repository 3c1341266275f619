"""Finding cards, and then phone numbers, among the other numbers of a text."""

import re
from collections.abc import Iterator

from policylab.replies.masking.cards import NAMED_CODE, card_details, cards_in, is_a_card
from policylab.replies.masking.number_context import without_quantities
from policylab.replies.masking.number_runs import GROUP, Masked, runs_in
from policylab.replies.masking.phones import phones_in
from policylab.scorer.language.lazy import lazy

_ENOUGH_DIGITS = lazy(r"\d(?:\D{0,5}\d){5}")
# Commas and the like part two numbers, except in the very shape of a card or an American phone.
_ODDLY_GROUPED = lazy(
    r"(?<!\d)(?:\d{4}( ?[,|*] ?)\d{4}\1\d{4}\1\d{4}|[2-9]\d\d( ?[,|*] ?)\d{3}\2\d{4})(?!\d)"
)
_MORE = lazy(r"[ ./)-]{0,5}\d")


def find_numbers(text: str) -> Iterator[Masked]:
    """Phones, cards, and cards' expiry dates and security codes, in no order. They may overlap."""
    for code in NAMED_CODE.finditer(text) if GROUP.search(text) else ():
        yield *code.span("cvv"), "cvv"
    if not _ENOUGH_DIGITS.search(text):
        return
    bare = without_quantities(text := _ODDLY_GROUPED.sub(_spaced, text))
    runs = list(runs_in(bare))
    if cards := [span for run in runs for span in cards_in(run)]:
        yield from ((*span, "card") for span in cards)
        details = list(card_details(text, cards))
        yield from (detail for group in details for detail in group)
        # What looks like an expiry date and goes on may be the start of a phone.
        ended = [(group[0][0], group[-1][1]) for group in details]
        letters = list(bare)
        for start, end in cards + [span for span in ended if not _MORE.match(text, span[1])]:
            letters[start:end] = "~" * (end - start)
        runs = list(runs_in("".join(letters)))
    for run in runs:
        yield from ((*span, "phone") for span in phones_in(run))


def _spaced(number: re.Match[str]) -> str:
    is_a_list = number[1] and not is_a_card(re.sub(r"\D", "", number[0]))
    return number[0] if is_a_list else re.sub(r"\D", " ", number[0])
