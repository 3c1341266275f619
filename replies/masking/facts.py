"""Which of a case's facts are personal, by their names."""

import re

from policylab.replies.masking.labelled.search import kind_named_by
from policylab.replies.masking.text.wording import either, table
from policylab.scorer.language.lazy import lazy

_PERSON = lazy(rf"(?:{either('people.roles')} ?)?(?:(?:{either('people.name_parts')} ?)?name)?")
_KINDS = table("facts")
_WORD = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def personal_kind(name: str, value: object) -> str | None:
    """Such as "customer", "shipping_address" and "dateOfBirth", but not "customer_tier"."""
    words = " ".join(_WORD.findall(name)).lower()
    if isinstance(value, bool) or not words or not str(value or "").strip():
        return None
    if _PERSON.fullmatch(words):
        return "name" if re.search(r"[^\W\d_]", str(value)) else None
    bare = re.sub(r" (?:number|no|line)\Z", "", words)
    if bare.endswith(("ip address", "mac address", "web address")):
        return None
    return kind_named_by(words) or _KINDS.get(bare.rpartition(" ")[2])
