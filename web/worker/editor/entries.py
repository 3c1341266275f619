"""What becomes of a text that is entered in the form: it is applied, or it waits with the reason."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations

from policylab.scorer.errors import InputError
from policylab.web.view.editor.fields import File, Place, Refused, fields_of, table_at
from policylab.web.worker.editor.edits import WORDS, Edit, file_of, with_values

MOST_RETRIED = 4


def entered(text: str, edit: Edit, earlier: Sequence[Refused]) -> tuple[str, list[Refused], str]:
    """The new text, what is still refused, and what to say. The `earlier` are tried again."""
    waiting = [(each.place, each.text) for each in earlier if each.place != edit[0]]
    wanted = [*waiting[-MOST_RETRIED:], edit]
    new, taken = _most_of(text, wanted)
    file = file_of(new)
    refused = [
        Refused(place, value, _refusal(new, (place, value)))
        for place, value in wanted
        if (place, value) not in taken and place[-1] in fields_of(file, place[:-1])
    ]
    said = _what_became_of_the_words(taken[0][0][:-1], file_of(text), file) if taken else ""
    return new, refused, said


def _most_of(text: str, wanted: Sequence[Edit]) -> tuple[str, Sequence[Edit]]:
    """Clearing a check's phrases is refused alone, and right together with giving it a pattern."""
    for count in range(len(wanted), 0, -1):
        for chosen in combinations(wanted[::-1], count):
            with suppress(InputError):
                return with_values(text, chosen[::-1]), chosen
    return text, ()


def _refusal(text: str, edit: Edit) -> str:
    """Without its line in the file, since it is shown at its control."""
    try:
        with_values(text, [edit])
    except InputError as error:
        where = r'^The policy, line \d+(?:, (?:check|case) ".*?"|, [^:]*)?: '
        return f"Not applied: {re.sub(where, '', str(error))}"
    return "Not applied."


def _what_became_of_the_words(rule: Place, before: File, after: File) -> str:
    was, now = table_at(before, rule), table_at(after, rule)
    key = WORDS.get(str(rule[0]) if rule else "", "")
    changed = [k for k in ("eligible", "when", "expect", "max") if was.get(k) != now.get(k)]
    if not (changed and now.get(key)):
        return "Changed."
    if was.get(key) != now[key]:
        return f"Changed. Its words are now: “{now[key]}”"
    return f"Changed. Check that its words are still right: “{now[key]}”"
