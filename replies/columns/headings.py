"""What the usual headings mean, and the usual words under them."""

import re
from functools import lru_cache

from policylab.replies.messages import Role
from policylab.scorer.facts import FactBook, key_of
from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.vocabulary import vocabulary_of

_WORDS = vocabulary_of(__file__)
_SENSES = {sense: lazy(pattern) for sense, pattern in _WORDS["senses"].items()}
CUSTOMER_TEXT, KIND = _SENSES["message"], _SENSES["kind"]
_ROLES = {word: Role(role) for role, words in _WORDS["roles"].items() for word in words}
_TRUTH = dict.fromkeys(_WORDS["yes"], True) | dict.fromkeys(_WORDS["no"], False)
_SHOWN = tuple(_WORDS["shown"])
_OF_A_PROGRAM, _A_PROGRAMS_NAME = lazy(_WORDS["of_a_program"]), lazy(_WORDS["a_programs_name"])
_AROUND_A_FACT = lazy(_WORDS["around_a_fact"])
_ASIDE = lazy(r"(?i)[(\[](?![^)\]]*(?:intern|private|draft|note))[^)\]]*[)\]]")


@lru_cache(maxsize=4096)
def senses(heading: str) -> frozenset[str]:
    """All that a heading may mean. What stands in its column decides between them."""
    if len(heading) > 80:
        return frozenset()
    key = key_of(_ASIDE.sub("", heading).replace("#", "number"))
    own = frozenset(sense for sense, pattern in _SENSES.items() if pattern.fullmatch(key))
    # In JSON, "order.customer_name" names the customer, though "rating.comment" is no reply.
    inner = heading.partition(".")[2]
    return own or (senses(inner) & {"customer", "handle"} if inner else own)


def nearly_a_fact(heading: str, facts: FactBook) -> str | None:
    key = key_of(_ASIDE.sub("", heading[:80]))
    if key in ("ordertotal", "ordervalue", "invoicetotal"):
        key = "amount"
    core = _AROUND_A_FACT.fullmatch(key)
    name = facts.name_of(key) or (facts.name_of(core[1]) if core else None)
    return name if name in facts.types else None


@lru_cache(maxsize=1024)
def role_of(word: str) -> Role | None:
    """ "End-user", "Agent reply" and "outbound_email" are roles. A person's name is not."""
    key = key_of(word) if len(word) < 40 else ""
    bare = re.sub("(?:reply|response|message|msg|comment|email)$", "", key)
    return _ROLES.get(key) or _ROLES.get(bare)


def hidden_as(word: str) -> Role | None:
    """The role of a row whose type or status is this word, if that makes it no agent's reply."""
    role = role_of(word)
    if role in (Role.NOTE, Role.DRAFT) or (role and _OF_A_PROGRAM.fullmatch(key_of(word))):
        return role
    return None


def is_shown(word: str) -> bool:
    """Whether this word, in a column that tells notes from replies, marks a reply."""
    return key_of(word).startswith(_SHOWN)


def is_a_program(name: str) -> bool:
    """Exports list "Answer Bot" and "System" among their agents."""
    return "@" not in name and bool(_A_PROGRAMS_NAME.search(name))


def truth(value: object) -> bool | None:
    return _TRUTH.get(str(value).strip().lower().removesuffix(".0"))
