"""Finding the names that no file gives: those greeted, signed, introduced, or plainly given names."""

import re
from collections.abc import Iterator
from functools import lru_cache

from policylab.replies.masking.lexicon import is_given_name, is_ordinary
from policylab.replies.masking.plain_text import Detail, fold
from policylab.replies.masking.wording import any_of, either, listed
from policylab.scorer.language.lazy import lazy

MOST_WORDS = 5

_CUE_KINDS = (
    "prepositions",
    "introductions",
    "relations",
    "farewells",
    "greetings",
    "labels",
    "titles",
)
_CUES = {cue: kind for kind in _CUE_KINDS for cue in listed(f"names.{kind}")}
_CUE = lazy(
    rf"(?<![\w'])(?:({any_of(_CUES)})(?![\w'])(?=([ ,.:!(\"\n-]{{1,5}}(?:is |was )?)[^\W\d_]))"
)
# A capital after two small letters starts a word, but for "MacLeod" and its like.
_WORD = lazy(
    r"(?:Ma?c(?=[A-Z]))?[^\W\d_](?:(?!(?<=[a-z]{2})[A-Z])[^\W\d_]|-(?=[A-Z])|(?<=\b[OoDd])'(?=\w\w))*"
)
_CAPITAL = lazy(
    r"(?<![\w'@/-])[A-ZÀ-ÞĀ-ŽА-Я](?!\W)|(?<=[_-])[A-Z][a-z]|(?<![\w.@/-])[a-z]{3,12}[._][a-z]{3}"
)
_NEXT_WORD = lazy(r"[ _.]?|(?<=\b[A-Z])\. ")
PAUSE = lazy(r" ?(?:[,.!?:;)\n]|- |\Z)")
DOES = lazy(rf" {either('names.verbs')}\b")
_GOES_ON_ABOUT_THEM = lazy(
    r" (?:from|at|and|i|is|has|will|can|who|with|in|about|thanks|sorry|your|we)\b"
)
_A_THING = lazy(rf"\b{either('names.things')}\.? \Z")
_A_PLACE_OR_PRODUCT = lazy(
    rf" (?:{either('addresses.streets', 'names.ends_a_firm', 'names.products')})s?\b"
)
_A_BRAND = lazy(either("names.brands"))
_FAMILY = lazy(r"(?<=\b[Tt]he )[A-Z][^\W\d_]+(?:s(?='(?!s)| next door)|(?= family| household))")
_SIGNATURE = lazy(r"(?:\n|[.!?] |\A)[ ]*(?:--?|[~^/*])[ \n]?(?=[^\W\d_][^\n,]{1,40}\s*\Z)")


@lru_cache(maxsize=256)  # A conversation is searched once to learn its names, and again to mask it.
def find_introduced(text: str) -> tuple[Detail, ...]:
    folded, found, done = fold(text), [], 0
    brands = [match.span() for match in _A_BRAND.finditer(folded)]
    for start, cue in sorted(_starts(text, folded)):
        if start < done or not (word := _WORD.match(text, start)):
            continue
        if _is_a_name(text, folded, word, cue) and not any(a <= start < b for a, b in brands[:50]):
            done = end_of_name(text, folded, start, word.end(), is_sure=cue == "labels")
            found.append(Detail(start, done, "name"))
    families = (match for match in _FAMILY.finditer(text) if _is_unknown(fold(match[0])))
    return *found, *(Detail(*match.span(), "name") for match in families)


def end_of_name(text: str, folded: str, start: int, end: int, is_sure: bool = False) -> int:
    """Where a name ends that begins with these words."""
    is_lower, reached = text[start].islower(), end
    for _ in range(MOST_WORDS):
        gaps = (gap for gap in (0, 1, 2) if _NEXT_WORD.fullmatch(text, reached, reached + gap))
        word = next(filter(None, (_WORD.match(text, reached + gap) for gap in gaps)), None)
        if not word:
            break
        bare, gap = folded[word.start() : word.end()], text[reached : word.start()]
        if bare in listed("names.particles") or (
            len(bare) == 1 and word[0].isupper() and bare != "i"
        ):
            reached = word.end()
            end = reached if len(bare) == 1 and PAUSE.match(text, reached) else end
            continue
        if (
            _is_nobody(bare)
            or folded.startswith("'t", word.end())
            or (gap == "." and (not is_lower or bare in listed("names.file_types")))
        ):
            break
        is_capital = word[0][0].isupper() and (
            not word[0].isupper() or (text[start:end].isupper() and is_sure)
        )
        may_be_one = not is_ordinary(bare) or (is_sure and bool(PAUSE.match(text, word.end())))
        if not (is_capital or (may_be_one and (is_lower or word[0].isupper()))):
            break
        reached = end = word.end()
    return end


def _starts(text: str, folded: str) -> Iterator[tuple[int, str]]:
    """Where a name may start, each with the kind of cue before it."""
    for cue in _CUE.finditer(folded):
        kind, gap = _CUES[cue[1]], cue[2]
        if kind == "titles":
            fits = gap in (" ", ". ", ".") and (
                cue[1] not in ("miss", "doctor") or text[cue.start()].isupper()
            )
            fits = fits and not re.search(r"\d ?\Z", text[max(cue.start() - 2, 0) : cue.start()])
        elif kind == "farewells":
            fits = "." not in gap or "\n" in gap
        else:
            fits = not {".", "!"}.intersection(gap) and (
                kind in ("labels", "greetings") or "\n" not in gap
            )
        if fits:
            yield cue.end() + len(gap), kind
    yield from ((match.end(), "farewells") for match in _SIGNATURE.finditer(text))
    yield from ((match.start(), "~none") for match in _CAPITAL.finditer(text))


def _is_a_name(text: str, folded: str, word: re.Match[str], cue: str) -> bool:
    start, end = word.span()
    bare = folded[start:end]
    given, unknown, capital = (
        is_given_name(bare.partition("-")[0]),
        _is_unknown(bare),
        word[0][0].isupper(),
    )
    if cue in ("~none", "prepositions") and not (given or unknown):
        return False
    if len(bare) == 1 or bare in listed("names.particles"):
        return (
            cue not in ("~none", "prepositions")
            and (capital or cue == "titles")
            and bare not in ("i", "a")
            and end_of_name(text, folded, start, end) > end
        )
    if folded.startswith("'t", end) or text[end : end + 1] == "@" or bare in listed("names.nobody"):
        return False
    is_whole = end_of_name(text, folded, start, end)
    pauses = bool(PAUSE.match(text, is_whole) or DOES.match(folded, is_whole))
    if bare in listed("grammar.function_words") or bare in listed("names.times"):
        is_called = cue in ("titles", "labels", "greetings", "relations") and (
            pauses or is_whole > end
        )
        return is_called and (given or bare == "will")
    if cue in ("titles", "labels"):
        return (
            (capital and bare not in listed("names.not_people"))
            or given
            or unknown
            or (cue == "titles" and pauses)
        )
    if _A_PLACE_OR_PRODUCT.match(folded, end) or bare in listed("names.not_people"):
        return False
    if cue in ("~none", "prepositions"):
        return _needs_no_cue(text, folded, word, is_whole, cue)
    if given and unknown:
        return True
    if cue == "introductions":
        return capital and (
            given
            or (
                unknown
                and (pauses or is_whole > end or bool(_GOES_ON_ABOUT_THEM.match(folded, end)))
            )
        )
    if cue == "farewells":
        return (
            given
            or unknown
            or (is_whole > end and capital and _is_unknown(folded[end:is_whole].split()[-1]))
        ) and pauses
    if capital and not word[0].isupper():
        return given or unknown or (cue == "greetings" and pauses and text[start - 2].isalpha())
    return (given and pauses) or (
        unknown and (pauses or bool(_GOES_ON_ABOUT_THEM.match(folded, end)))
    )


def _needs_no_cue(text: str, folded: str, word: re.Match[str], whole: int, cue: str) -> bool:
    start, end = word.span()
    bare = folded[start:end]
    if _A_THING.search(folded, max(start - 8, 0), start) or _A_PLACE_OR_PRODUCT.match(
        folded, whole
    ):
        return False
    given, unknown = is_given_name(bare.partition("-")[0]), _is_unknown(bare)
    has_surname = whole > end and _is_unknown(re.split("[ _.]", folded[end:whole])[-1])
    if word[0][0].islower():
        return (
            given
            and unknown
            and (
                has_surname
                or (cue == "prepositions" and len(bare) > 3)
                or text[end : end + 1] == "_"
            )
        )
    if word[0].isupper():
        return given and has_surname
    is_addressed = text[max(start - 2, 0) : start] == ", " and text[whole : whole + 1] in (
        "",
        ".",
        "!",
        "?",
    )
    if given:
        return (
            unknown
            or has_surname
            or (is_addressed and not is_ordinary(folded[start:end] + "s"))
            or bool(DOES.match(folded, whole))
        )
    return bool(DOES.match(folded, whole)) and (
        has_surname or folded.startswith((" here", " speaking"), whole)
    )


def _is_unknown(word: str) -> bool:
    """Whether it is nothing but a name, as far as the lists know."""
    return len(word) > 1 and not (_is_nobody(word) or all(map(is_ordinary, word.split("-"))))


def _is_nobody(word: str) -> bool:
    return any(
        word in listed(name)
        for name in ("names.nobody", "names.not_people", "names.times", "grammar.function_words")
    )
