"""`fact` with `type = "name"`: a reply that greets someone by name greets the customer."""

from collections.abc import Sequence

from policylab.scorer.cases import Case
from policylab.scorer.checks.base import Fault, Faults, ReadTurn, absent
from policylab.scorer.language import greetings


def check_name(
    turns: Sequence[ReadTurn], case: Case, facts: Sequence[str], required: bool
) -> Faults | None:
    """None where the case cannot tell: it has only an address, or no surname for "Dear Ms Lee"."""
    customers = [case.facts[name] for name in facts if name in case.facts]
    names, mailboxes = greetings.words_of_names(customers), greetings.mailboxes(customers)
    if not names and not mailboxes:
        return None
    faults: Faults = {}
    stated = False
    for index, (text, _, _) in enumerate(turns):
        if not (found := greetings.greeted(text)):
            stated = stated or greetings.opens_with(
                text, names or greetings.words_of_names(mailboxes)
            )
            continue
        stated, (span, is_a_surname) = True, found
        written = greetings.words_of_names([text.flat[slice(*span)]])
        if written & names or any(word in box for word in written for box in mailboxes):
            continue
        if not names or (is_a_surname and len(names) == 1):
            return None
        faults[index] = Fault([text.to_original(span)])
    if required and not stated:
        return absent(turns)
    return faults
