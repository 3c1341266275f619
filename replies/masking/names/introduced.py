"""Finding the names that no file gives: those greeted, signed, introduced, or plainly given names.

The stronger the cue before a word, the less the word itself has to look like a name.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from policylab.replies.masking.names.words import Name, name_at, word_class
from policylab.replies.masking.text.lexicon import is_in_no_dictionary
from policylab.replies.masking.text.plain import Detail, fold
from policylab.replies.masking.text.wording import any_of, either, listed
from policylab.scorer.language.lazy import lazy

_A_THING = lazy(rf"\b{either('names.things', 'names.not_people')}\.? \Z")
_FURTHER_FROM_A_THING = lazy(rf"\b{either('names.things')}\.? (?:[\w-]+ )?\Z")
_A_PLACE_OR_PRODUCT = lazy(
    rf" {either('addresses.streets', 'names.ends_a_firm', 'names.products')}s?\b"
)
_GOES_ON_ABOUT_THEM = lazy(rf" {either('names.after_a_name')}\b")
_AFTER_A_CLAUSE = lazy(r"\b[a-z]+, \Z")
_SPEAKS_TO_THEM = lazy(r", (?:your?|thanks?|sorry)\b")
_IS_A_SUBJECT = lazy(rf"'s | (?:{either('names.common_verbs')}|[a-z]{{3,}}ed)\b")
_SAID_OF_A_THING = lazy(r" (?:is|was|has been) (?:missing|down|broken|out|not|[a-z]+ed)\b")
_THEN_A_PRONOUN = lazy(r",? (?:who|(?:[a-z]+ ){0,2}s?he)\b")
_AND_ANOTHER = lazy(r"(?:, [A-Z]\w+)* (?:and|&) (I\b|me\b|my\b|[A-Z][^\W\d_]+)")
_ENDS_A_PHRASE = lazy(rf"(?: {either('grammar.function_words')}| know| (?:a|some) \w+)\b")
_LEADS_TO_A_PERSON = lazy(rf"(?:\b{either('names.before_a_person')}|\b[a-z]+[,:]) \Z")


def _follows_a_title(name: Name) -> bool:
    return name.is_capitalised or name.first.given or name.first.unknown or name.pauses


def _follows_a_label(name: Name) -> bool:
    is_a_firm = name.word in listed("names.not_people")
    return (name.is_capitalised and not is_a_firm) or name.first.given or name.first.unknown


def _is_greeted(name: Name) -> bool:
    """ "Hi Precious," greets someone, and "Hi, Quick question" does not."""
    if name.before(2) in (", ", "! ", ",\n", "\n\n"):
        return _is_signed(name)
    return _is_related(name) or (name.is_capitalised and name.pauses and name.is_one_word)


def _is_related(name: Name) -> bool:
    first = name.first
    if name.is_capitalised:
        is_set_off = name.before(2) == ", " and name.is_one_word and name.goes_on(", ")
        return first.given or first.unknown or name.has_a_surname or is_set_off
    goes_on = name.pauses or name.has_a_surname or _GOES_ON_ABOUT_THEM.match(name.folded, name.end)
    goes_on = goes_on or (first.given and _IS_A_SUBJECT.match(name.folded, name.end))
    return (first.given and first.unknown) or ((first.given or first.unknown) and bool(goes_on))


def _is_signed(name: Name) -> bool:
    first = name.first
    is_full = name.is_capitalised and name.has_a_surname
    return (
        is_full
        or (first.given and first.unknown)
        or (name.pauses and (first.given or first.unknown))
    )


def _is_introduced(name: Name) -> bool:
    first = name.first
    if name.is_capitalised:
        goes_on = (
            name.pauses or not name.is_one_word or _GOES_ON_ABOUT_THEM.match(name.folded, name.end)
        )
        return first.given or name.has_a_surname or (first.unknown and bool(goes_on))
    is_here = name.goes_on(" here") or name.goes_on(" from ")
    is_full = name.has_a_surname and (name.pauses or name.goes_on(" and "))
    has_an_initial = len(name.word) == 1 and name.has_a_surname and name.text[name.start].isupper()
    return has_an_initial or (first.unknown and (first.given or is_full or is_here))


def _is_listed(name: Name) -> bool:
    """After another name and "and"."""
    is_alone = name.is_capitalised and name.is_one_word and name.pauses
    return is_alone or _is_introduced(name)


def _follows_a_preposition(name: Name) -> bool:
    first = name.first
    return first.given and first.unknown and len(name.word) > 3 and not _names_a_thing(name)


def _needs_no_cue(name: Name) -> bool:
    first = name.first
    if _names_a_thing(name):
        return False
    if not name.is_capitalised:  # In capitals throughout, or as in "john_smith.pdf".
        return first.given and (name.has_a_surname or (first.unknown and name.goes_on("_")))
    if name.has_a_surname or (first.given and first.unknown) or name.acts:
        return True
    is_last = name.text[name.end : name.end + 1] in ("", ".", "!", "?")
    is_first = name.before(2).strip() in ("", ".", "!", "?")
    if name.is_one_word and _stands_as_a_person(name, is_first):
        return True
    return bool(
        (is_last and _AFTER_A_CLAUSE.search(name.before(24)))
        or (is_first and _SPEAKS_TO_THEM.match(name.folded, name.end))
    )


def _stands_as_a_person(name: Name, is_first: bool) -> bool:
    """For a given name that is a word too, and for a word that no dictionary has."""
    is_rare = name.first.unknown and is_in_no_dictionary(name.word)
    if not (is_rare or name.first.given):
        return False
    if other := _AND_ANOTHER.match(name.text, name.end):
        partner = word_class(fold(other[1]))
        if other[1] in ("I", "me", "my") or (partner.given and (partner.unknown or is_rare)):
            return True
    if is_rare and _THEN_A_PRONOUN.match(name.folded, name.end):
        return True
    is_a_subject = bool(_IS_A_SUBJECT.match(name.folded, name.end))
    if is_first:  # Where any word has a capital.
        return is_rare and is_a_subject and not _SAID_OF_A_THING.match(name.folded, name.end)
    ends = is_rare and (name.pauses or _ENDS_A_PHRASE.match(name.folded, name.end))
    return bool((is_a_subject or ends) and _LEADS_TO_A_PERSON.search(name.before(24)))


def _names_a_thing(name: Name) -> bool:
    """As in "the Emma mattress", or "in Victoria"."""
    pattern = _A_THING if name.first.given else _FURTHER_FROM_A_THING
    before = pattern.search(name.folded, max(name.start - 24, 0), name.start)
    before = before or _A_THING.fullmatch(f"{name.word} ")  # As in "San Diego".
    return bool(before or _A_PLACE_OR_PRODUCT.match(name.folded, name.end))


# By the list that holds the cue. A cue that is in two lists counts as the later one.
_TESTS: dict[str, Callable[[Name], bool]] = {
    "prepositions": _follows_a_preposition,
    "introductions": _is_introduced,
    "relations": _is_related,
    "farewells": _is_signed,
    "greetings": _is_greeted,
    "labels": _follows_a_label,
    "titles": _follows_a_title,
}
_CUES = {cue: kind for kind in _TESTS for cue in listed(f"names.{kind}")}
_CUE = lazy(
    rf"(?<![\w'])({any_of(_CUES)})(?![\w'])(?=([ ,.:!(\"\n-]{{1,5}}(?:is |was )?)([^\W\d_]+))"
)
_CAPITALISED = lazy(
    r"[A-ZÀ-ÞĀ-ŽА-Я](?<![^\W_].)(?<!['@/].)(?:[a-zß-žа-я]+|[A-Z]+(?= [A-Z])|(?='[A-Z]|\. ?[A-Z]))"
)
_IN_A_FILE_NAME = lazy(r"(?<![\w.@/-])[a-z]{3,12}(?=[._][a-z]{3})")
_JOINED = lazy(r"[._][a-z]{3}")
_A_BRAND = lazy(either("names.brands"))
_FAMILY = lazy(r"he ([A-Z][^\W\d_]+(?:s(?='(?!s)| next door)|(?= family| household)))")
_SIGNATURE = lazy(r"(?:\n|[.!?] |\A) *(?:--?|[~^/*])[ \n]?(?=[^\W\d_][^\n,]{1,40}\s*\Z)")
_UNSPACED = lazy(
    r"(?:我叫|我是|姓名[: ]|收件人[: ])([\u4e00-\u9fff]{2,3})(?![\u4e00-\u9fff])"
    r"|([\u4e00-\u9fff]{1,2})(?<![客皆])(?=先生|女士|小姐|様|さん|と申します)"
)
_SPELLED = lazy(r"\b(?:[A-Za-z][ -]){3,30}[A-Za-z]\b")
_LAST_LINE = lazy(r"\n(?=[A-Z][^\W\d_]+\s*\Z)")


@lru_cache(maxsize=256)  # A conversation is searched once to learn its names, and again to mask it.
def find_introduced(text: str) -> tuple[Detail, ...]:
    folded, found, done = fold(text), list[Detail](), 0
    for start, kind in sorted(_starts(text, folded)):
        name = name_at(text, folded, start, kind == "labels") if start >= done else None
        is_listed = found and text[done:start] in (" and ", " & ", ", and ")
        test = _is_listed if is_listed else _TESTS.get(kind, _needs_no_cue)
        if name and _can_be_a_name(name, kind) and test(name):
            found.append(Detail(start, done := name.end, "name"))
    families = (match for match in _FAMILY.finditer(text) if word_class(fold(match[1])).unknown)
    spelled = _SPELLED.finditer(text) if "spel" in folded else ()
    unspaced = () if text.isascii() else _UNSPACED.finditer(text)
    spans = (match.span(match.lastindex or 0) for match in (*families, *unspaced, *spelled))
    found += [Detail(start, end, "name") for start, end in spans]
    return tuple(found)


def _starts(text: str, folded: str) -> Iterator[tuple[int, str]]:
    """Where a name may start, each with the kind of cue before it."""
    for cue in _CUE.finditer(folded):
        kind = _CUES[cue[1]]
        if (kind != "prepositions" or word_class(cue[3]).given) and _leads_on(text, cue, kind):
            yield cue.start(3), kind
    for pattern in (_SIGNATURE, _LAST_LINE):
        yield from (
            (sign.end(), "farewells") for sign in pattern.finditer(text, max(len(text) - 60, 0))
        )
    joined = _IN_A_FILE_NAME.finditer(text) if _JOINED.search(text) else ()
    for word in (*_CAPITALISED.finditer(text), *joined):
        known = word_class(folded[word.start() : word.end()])
        if known.given or known.unknown or len(word[0]) == 1:
            yield word.start(), "without a cue"


def _leads_on(text: str, cue: re.Match[str], kind: str) -> bool:
    """Whether the punctuation lets the next word belong to this cue."""
    gap = cue[2]
    if kind == "titles":
        is_a_unit = text[max(cue.start() - 2, 0) : cue.start()].strip().isdigit()
        is_a_word = cue[0] in ("miss", "doctor") and text[cue.start()].islower()
        return gap in (" ", ". ", ".") and not (is_a_unit or is_a_word)
    if kind == "farewells":
        return "." not in gap or "\n" in gap
    return not {".", "!"}.intersection(gap) and (kind in ("labels", "greetings") or "\n" not in gap)


def _can_be_a_name(name: Name, kind: str) -> bool:
    """What no cue can make a name of."""
    word, after_word = name.word, name.start + len(name.word)
    brands = _A_BRAND.finditer(name.folded, max(name.start - 12, 0), name.end + 12)
    if any(brand.start() <= name.start < brand.end() for brand in brands):
        return False
    if name.folded[name.start : name.end] in listed("names.not_people") and not name.is_one_word:
        return False  # As "FedEx" is two words.
    if len(word) == 1 or word in listed("names.particles"):  # It needs a surname to follow.
        is_a_word = word in ("a", "i", "mac") and not name.text.startswith(".", after_word)
        return not (name.is_one_word or is_a_word)
    if name.folded.startswith(("'t", "@"), after_word) or word in listed("names.nobody"):
        return False
    if word in listed("grammar.function_words") or word in listed("names.times"):
        is_called = kind not in ("prepositions", "introductions", "without a cue") and name.pauses
        is_full = (
            not name.is_one_word if kind == "labels" else name.is_capitalised and name.has_a_surname
        )
        is_kin = kind == "relations" and name.is_capitalised and not word.endswith("day")
        return name.first.given and (is_called or is_full or is_kin)
    is_a_thing = _A_PLACE_OR_PRODUCT.match(name.folded, after_word) or word in listed(
        "names.not_people"
    )
    return kind in ("titles", "labels") or not is_a_thing
