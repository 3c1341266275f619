"""What a user is told of masking."""

import re
from collections import Counter

from policylab.replies.masking.masker import Found
from policylab.replies.masking.passage import plain_text

KINDS = (
    *("name", "email", "handle", "phone", "address", "birthdate", "id", "bank"),
    *("card", "expiry", "cvv", "secret"),
)
GLIMPSES = 10
CANNOT_FIND = (
    "Masking can miss a rare name that nothing introduces, an address with no number, or a password "
    "that is not called one. Read the result before you pass it on."
)


def masking_notes(found: Found) -> list[str]:
    """What was masked, in glimpses, and what masking cannot find."""
    notes = []
    for kind in KINDS:
        if values := {value: n for (each, value), n in found.items() if each == kind}:
            glimpses = list(filter(None, dict.fromkeys(glimpse(kind, value) for value in values)))
            shown = ": " + ", ".join(glimpses[:GLIMPSES]) if glimpses else ""
            more = f" and {len(glimpses) - GLIMPSES:,} more" if len(glimpses) > GLIMPSES else ""
            notes.append(f"Masked as [{kind}] ({sum(values.values()):,}){shown}{more}.")
    return [*notes, CANNOT_FIND]


def masked_counts(found: Found) -> list[str]:
    """Counts alone: a report is forwarded, so it gives no glimpse of a masked value."""
    counts = Counter(kind for kind, _ in found.elements())
    masked = ", ".join(f"[{kind}] {count:,}" for kind, count in counts.most_common())
    return [f"Masked in this report: {masked or 'nothing was found'}.", CANNOT_FIND]


def glimpse(kind: str, value: str) -> str:
    """Enough of a masked value to recognise it by, without printing it again."""
    value = plain_text(value)[0]
    if kind in ("phone", "card"):
        return "…" + re.sub(r"\D", "", value)[-4:]
    if kind == "email":
        return f"{value[0]}…" + "".join(value.partition("@")[1:])
    return {"handle": f"{value[:2]}…", "name": f"{value[0]}…"}.get(kind, "")
