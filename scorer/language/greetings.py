"""Whom a reply greets, and whether that is the customer."""

import re
from collections.abc import Iterable

from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.text import Span, Text

OPENING = 200  # Characters, within which a name counts as a greeting.

_HELLO = (
    r"(?:hi|hiya|hello|hey|dear|greetings|welcome(?: back)?|(?:good )?(?:morning|afternoon|evening)"
    r"|good day|thanks|thank you)(?: there| again)?"
)
_NO_NAME = (
    r"(?:there|again|all|both|everyone|team|friend|sir|madam|valued|customer|mrs?|ms|mx|miss|dr|i|we"
    r"|thanks?|sorry|apologies|unfortunately|sadly|yes|no|ok|okay|sure|done|welcome|our|your|the)\b"
)
_NAME = rf"(?!{_NO_NAME})(?P<name>(?-i:[^\Wa-z\d])[\w'-]*)"
_GREETED = lazy(
    rf"(?i)^ ?(?:{_HELLO},? (?P<title>(?:mrs?|ms|mx|miss|dr)\.? )?"
    rf"|(?:thanks|thank you|sorry)[^.!?,]{{0,80}}, ){_NAME}(?=[,!.:;]| [-–—]|(?-i: [A-Z])| thank|$)"
)
_ADDRESS = lazy(r"<?[^\s<>@]+@[^\s<>]+>?")
_WORD = lazy(r"[^\W\d_][^\W\d_'-]*")


def greeted(text: Text) -> tuple[Span, bool] | None:
    """The name in its greeting, and whether a title marks that as a surname."""
    found = _GREETED.match(text.flat[:OPENING])
    return (found.span("name"), bool(found["title"])) if found else None


def words_of_names(customers: Iterable[object]) -> set[str]:
    """An address and an id are no names: "sj@example.com" may well be Sarah."""
    return _words(_ADDRESS.sub(" ", str(each)) for each in customers if not _is_an_id(str(each)))


def mailboxes(customers: Iterable[object]) -> list[str]:
    addresses = (found for each in customers for found in _ADDRESS.findall(str(each)))
    return [re.sub(r"[\W\d_]+", " ", address.partition("@")[0].lower()) for address in addresses]


def opens_with(text: Text, names: set[str]) -> bool:
    """Whether one of these names is used as one: "will" and "may" in a sentence are not."""
    opening = text.flat[:OPENING]
    return any(
        word[0].lower() in names
        and (word[0][0].isupper() or opening[word.end() : word.end() + 1] in ",!.")
        for word in _WORD.finditer(opening)
    )


def _words(texts: Iterable[str]) -> set[str]:
    every = (word for text in texts for word in _WORD.findall(Text(text, as_typed=True).lower))
    return {word for word in every if len(word) > 1} - {"mr", "mrs", "ms", "mx", "miss", "dr"}


def _is_an_id(name: str) -> bool:
    return bool(re.fullmatch(r"[^\s@]*\d[^\s@]*", name))
