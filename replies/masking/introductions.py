"""Finding the names that no file gives: those greeted, signed, introduced, or plainly given names.

The stronger the cue before a word, the less the word itself has to look like a name.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from policylab.replies.masking.lexicon import is_a_surname, is_in_no_dictionary, is_inflected
from policylab.replies.masking.names import ACTS, PAUSE, end_of_name, word_class
from policylab.replies.masking.passage import Detail, fold
from policylab.replies.masking.wording import any_of, layout, listed, pattern, words_in

_A_THING = pattern(r"\b{names.things|names.not_people}\.? \Z")
_FURTHER_FROM_A_THING = pattern(r"\b{names.things}\.? (?:(?!to |for |with )[\w-]+ )?\Z")
_A_PLACE_OR_PRODUCT = pattern(r" {addresses.streets|names.ends_a_firm|names.products}s?\b")
_GOES_ON_ABOUT_THEM = pattern(r" {names.after_a_name}\b")
_AFTER_A_CLAUSE = pattern(r"\b[a-z]+, \Z")
_SPEAKS_TO_THEM = pattern(r", (?:your?|thanks?|sorry)\b")
_IS_A_SUBJECT = pattern(r"'s | (?:{names.common_verbs}|[a-z]{3,}ed)\b")
_SAID_OF_A_THING = pattern(r" (?:is|was|has been) (?:missing|down|broken|out|not|[a-z]+ed)\b")
_THEN_A_PRONOUN = pattern(r",? (?:who|(?:[a-z]+ ){0,2}s?he)\b")
_AND_ANOTHER = pattern(r"(?:, [A-Z]\w+){0,6} (?:and|&) (I\b|me\b|my\b|[A-Z][^\W\d_]+)")
_ENDS_A_PHRASE = pattern(
    r"(?: {grammar.function_words|names.times}| know| last| next| (?:a|some) \w+)\b"
)
_LEADS_TO_A_PERSON = pattern(r"(?:\b(?i:{names.before_a_person})|\b[a-z]+[,:]) \Z")
_IN_BRANDS = {word for brand in listed("names.brands") for word in (brand, *words_in(brand))}
_JOINED = pattern(r"[._][a-z]{3}")
_PREPOSITION = pattern(r"\b(?:with|to|from) \Z")
_LEADS_TO_A_PLACE = pattern(
    r"\b(?:{names.before_a_place}(?: it| them)?|(?:from|to|flight|flew) \w+) (?:to|from|(?<!ing )with) \Z"
)
_IS_MY_RELATIVE = pattern(
    r" \(?(?:my|our|his|her) (?:[\w-]+ ){0,3}?{names.relations}"
    r"(?=[,.!?;)\n]|\Z|'s name| (?:and|who|so|but|s?he|from|not|by|-) )"
)
_BEFORE_MY_RELATIVE = pattern(r"(?<![\w'])([^\W\d_]+)(?:'s| is| was|,)? \Z")
_SHOUTED = pattern(r"\b([A-Z]{4,}) \Z")
_THEN_THE_OTHER_NAME = pattern(r",? (?:first |last |sur)name\b")
_STATES_A_NAME = pattern(r"name is \Z|name (?!and |or )\w+,? (?:first |last |sur)name \Z")
_OF_A_FORM = ("passwords.descriptions", "names.of_a_form")


class Name:
    """The words from `start` on that may be a name. `word` is the first of them, folded."""

    def __init__(self, text: str, folded: str, start: int, word: str, is_sure: bool) -> None:
        self.text, self.folded, self.start, self.word = text, folded, start, word
        self.end = end_of_name(text, folded, start, start + len(word), is_sure)
        self.first, written = word_class(word), text[start : self.end]
        self.is_capitalised = written[0].isupper() and not written.isupper()
        self.is_one_word = len(written) == len(word)
        last = "" if self.is_one_word else re.split("[ _./]", fold(written[len(word) :]))[-1]
        self.has_a_surname = word_class(last).unknown or (self.first.given and is_a_surname(last))
        self.acts = self.then(ACTS)
        self.pauses = self.acts or self.then(PAUSE)

    @property
    def is_rare(self) -> bool:
        return self.first.unknown and is_in_no_dictionary(self.word)

    def before(self, count: int) -> str:
        return self.text[max(self.start - count, 0) : self.start]

    def goes_on(self, *words: str) -> bool:
        return self.folded.startswith(words, self.end)

    def then(self, words: re.Pattern[str]) -> bool:
        return bool(words.match(self.folded, self.end))


def _follows_a_title(name: Name) -> bool:
    return name.is_capitalised or name.first.may_be_a_name or name.has_a_surname or name.pauses


def _follows_a_label(name: Name) -> bool:
    is_a_firm = name.word in listed("names.not_people")
    has_initials = len(name.word) == 1 and (name.has_a_surname or name.pauses)
    is_stated = name.then(_THEN_THE_OTHER_NAME) or (
        name.pauses and _STATES_A_NAME.search(name.before(40))
    )
    is_any_word = bool(is_stated) and not (
        is_inflected(name.word) or name.word in listed(*_OF_A_FORM)
    )
    is_plain = name.first.may_be_a_name or has_initials or _is_a_last_name(name) or is_any_word
    return (name.is_capitalised and not is_a_firm) or is_plain


def _is_a_last_name(name: Name) -> bool:
    ends = name.pauses or name.goes_on(" and ", " for ", " first ")
    return ends and is_a_surname(name.word) and name.word != "field"


def _holds_a_booking(name: Name) -> bool:
    return name.first.given or name.is_rare or _is_a_last_name(name) or _is_introduced(name)


def _is_a_relative(name: Name) -> bool:
    """Before "is my brother"."""
    is_a_role = name.word in _CUES or name.word in listed("people.roles")
    is_stated = name.goes_on(" is ", "'s ") and not (is_a_role or is_inflected(name.word))
    is_kin = is_stated and name.is_capitalised and "friend" not in name.folded[name.end :][:24]
    is_set_off = name.is_capitalised and name.goes_on(", ", " (")
    is_a_name = (name.first.given or name.is_rare) and (is_set_off or name.then(_IS_A_SUBJECT))
    return (is_a_name or is_kin) and not _names_a_thing(name)


def _is_greeted(name: Name) -> bool:
    """ "Hi Precious," greets someone, and "Hi, Quick question" does not."""
    if name.before(2) in (", ", "! ", ",\n", "\n\n"):
        return _is_signed(name)
    return _is_related(name) or (name.is_capitalised and name.pauses and name.is_one_word)


def _is_related(name: Name) -> bool:
    first = name.first
    if name.is_capitalised:
        is_set_off = name.before(2) == ", " and name.is_one_word and name.goes_on(", ")
        return first.may_be_a_name or name.has_a_surname or is_set_off
    goes_on = name.pauses or name.has_a_surname or name.then(_GOES_ON_ABOUT_THEM)
    goes_on = goes_on or (first.given and name.then(_IS_A_SUBJECT))
    return first.only_a_name or (first.may_be_a_name and goes_on)


def _is_signed(name: Name) -> bool:
    is_full = name.is_capitalised and name.has_a_surname
    return is_full or name.first.only_a_name or (name.pauses and name.first.may_be_a_name)


def _is_introduced(name: Name) -> bool:
    first = name.first
    if name.is_capitalised:
        goes_on = name.pauses or not name.is_one_word or name.then(_GOES_ON_ABOUT_THEM)
        return first.given or name.has_a_surname or (first.unknown and goes_on)
    is_here = name.goes_on(" here", " from ")
    is_full = name.has_a_surname and (name.pauses or name.goes_on(" and "))
    has_an_initial = len(name.word) == 1 and name.has_a_surname and name.text[name.start].isupper()
    is_rare = first.unknown and (first.given or is_full or is_here)
    return has_an_initial or is_rare or (first.given and is_full)


def _is_listed(name: Name) -> bool:
    """After another name and "and"."""
    is_alone = name.is_capitalised and name.is_one_word and name.pauses
    is_given = name.first.given and (name.pauses or name.goes_on(" have ", " are ", " both "))
    return is_alone or is_given or _is_introduced(name)


def _follows_a_preposition(name: Name) -> bool:
    return name.first.only_a_name and len(name.word) > 3 and not _names_a_thing(name)


def _needs_no_cue(name: Name) -> bool:
    first = name.first
    if _names_a_thing(name):
        return False
    if not name.is_capitalised:  # In capitals throughout, or as in "john_smith.pdf".
        return first.given and (name.has_a_surname or (first.unknown and name.goes_on("_")))
    if name.has_a_surname or first.only_a_name or name.acts:
        return True
    is_last = name.text[name.end : name.end + 1] in ("", ".", "!", "?")
    is_first = name.before(2).strip() in ("", ".", "!", "?")
    if name.is_one_word and _stands_as_a_person(name, is_first):
        return True
    ends_a_clause = is_last and _AFTER_A_CLAUSE.search(name.before(24))
    return bool(ends_a_clause) or (is_first and name.then(_SPEAKS_TO_THEM))


def _stands_as_a_person(name: Name, is_first: bool) -> bool:
    """For a given name that is a word too, and for a word that no dictionary has."""
    is_rare = name.is_rare
    if not (is_rare or name.first.given):
        return False
    if other := _AND_ANOTHER.match(name.text, name.end):
        partner = word_class(fold(other[1]))
        if other[1] in ("I", "me", "my") or (partner.given and (partner.unknown or is_rare)):
            return True
    if is_rare and name.then(_THEN_A_PRONOUN):
        return True
    is_a_subject = name.then(_IS_A_SUBJECT)
    if is_first:  # Where any word has a capital.
        return is_rare and is_a_subject and not name.then(_SAID_OF_A_THING)
    ends = is_rare and (name.pauses or name.then(_ENDS_A_PHRASE))
    if is_rare and _PREPOSITION.search(before := fold(name.before(40))):
        return not _LEADS_TO_A_PLACE.search(before) and (ends or is_a_subject)
    return bool((is_a_subject or ends) and _LEADS_TO_A_PERSON.search(name.before(24)))


def _names_a_thing(name: Name) -> bool:
    """As in "the Emma mattress", or "in Victoria"."""
    things = _A_THING if name.first.given else _FURTHER_FROM_A_THING
    before = things.search(name.folded, max(name.start - 24, 0), name.start)
    before = before or _A_THING.fullmatch(f"{name.word} ")  # As in "San Diego".
    return bool(before or name.then(_A_PLACE_OR_PRODUCT))


# By the list that holds the cue. A cue that is in two lists counts as the later one.
_TESTS: dict[str, Callable[[Name], bool]] = {
    "prepositions": _follows_a_preposition,
    "introductions": _is_introduced,
    "bookings": _holds_a_booking,
    "relations": _is_related,
    "farewells": _is_signed,
    "greetings": _is_greeted,
    "labels": _follows_a_label,
    "titles": _follows_a_title,
}
_WEAK_CUES = ("prepositions", "introductions", "relatives")
_NO_NAMES = listed("names.nobody", "grammar.function_words") - {"a", "i", "do"}
_CUES = {cue: kind for kind in _TESTS for cue in listed(f"names.{kind}")}
_TESTS["relatives"] = _is_a_relative  # Its cue comes after it.
_CUE = pattern(
    rf"[^a-z'](?<!\w)({any_of(_CUES)})(?![\w'])(?=([ ,.:!(\"\n-]{{1,5}}(?:is |was )?)([^\W\d_]+-?))"
)


@lru_cache(maxsize=256)  # A conversation is searched once to learn its names, and again to mask it.
def find_introduced(text: str) -> tuple[Detail, ...]:
    folded, found, done = fold(text), list[Detail](), 0
    for start, kind in sorted(_starts(text, folded)):
        if start < done or not (word := layout("name.word").match(text, start)):
            continue
        name = Name(text, folded, start, folded[start : word.end()], is_sure=kind == "labels")
        gap = text[done:start] if found and start - done < 7 else ""
        is_listed = gap in (" and ", " & ", ", and ") or (gap == ", " and name.goes_on(" and "))
        test = _is_listed if is_listed else _TESTS.get(kind, _needs_no_cue)
        if test(name) and can_be_a_name(name, kind):
            found.append(Detail(start, done := name.end, "name"))
    families = layout("name.family").finditer(text)
    others = [each for each in families if word_class(fold(each[1])).unknown]
    others += layout("name.spelled").finditer(text) if "spel" in folded else ()
    others += () if text.isascii() else layout("name.unspaced").finditer(text)
    found += (Detail(*each.span(each.lastindex or 0), "name") for each in others)
    tickets = layout("name.on_a_ticket").finditer(text) if "/" in text else ()
    for each in filter(_is_a_passenger, tickets):
        start, before = each.start(), _SHOUTED.search(text, max(each.start() - 30, 0), each.start())
        start = before.start() if before and word_class(fold(before[1])).unknown else start
        end = each.end() if each[3] else end_of_name(text, folded, *each.span())
        found.append(Detail(start, end, "name"))
    return tuple(found)


def _is_a_passenger(match: re.Match[str]) -> bool:
    """As in "SMITH/JOHN MR", but not "BLACK/ROSE"."""
    last, first = word_class(match[1].lower()), word_class(match[2].lower())
    if max(len(match[1]), len(match[2])) < 4 and not match[3]:  # As airports' codes are.
        return last.given and first.given
    has_a_title = match[3] and (last.may_be_a_name or first.may_be_a_name)
    return bool(
        has_a_title or first.only_a_name or last.only_a_name or (first.given and last.unknown)
    )


def _starts(text: str, folded: str) -> Iterator[tuple[int, str]]:
    """Where a name may start, each with the kind of cue before it."""
    for cue in _CUE.finditer(f" {folded}"):  # `re` skips quickly to the space before a word.
        kind = _CUES[cue[1]]
        needs_a_given_name = kind == "prepositions" or cue[3] in _NO_NAMES
        if (not needs_a_given_name or word_class(cue[3]).given) and _leads_on(text, cue, kind):
            yield cue.start(3) - 1, kind
    has_keys = "=" in text or "name:" in folded or '":' in text
    for key in layout("name.after_a_key").finditer(folded) if has_keys else ():
        yield key.end(), "bookings" if key["bare"] else "labels"  # A product has a name too.
    has_a_relative = "my " in folded or "s our " in text or "is h" in text
    for kin in _IS_MY_RELATIVE.finditer(folded) if has_a_relative else ():
        if who := _BEFORE_MY_RELATIVE.search(folded[max(kin.start() - 30, 0) : kin.start() + 1]):
            yield max(kin.start() - 30, 0) + who.start(), "relatives"
    for sign in layout("name.before_a_signature").finditer(text, max(len(text) - 60, 0)):
        yield sign.end(), "farewells"
    joined = layout("name.in_a_file_name").finditer(text) if _JOINED.search(text) else ()
    for word in (*layout("name.capitalised").finditer(text), *joined):
        known = word_class(folded[word.start() : word.end()])
        if known.may_be_a_name or len(word[0]) == 1:
            yield word.start(), "without a cue"


def _leads_on(text: str, cue: re.Match[str], kind: str) -> bool:
    """Whether the punctuation lets the next word belong to this cue."""
    gap = cue[2]
    if kind == "titles":
        is_a_unit = text[max(cue.start() - 2, 0) : cue.start()].strip().isdigit()
        is_a_word = cue[1] in ("miss", "doctor") and text[cue.start()].islower()
        return gap in (" ", ". ", ".") and not (is_a_unit or is_a_word)
    if kind == "farewells":
        return "." not in gap or "\n" in gap
    return not {".", "!"}.intersection(gap) and (kind in ("labels", "greetings") or "\n" not in gap)


def can_be_a_name(name: Name, kind: str) -> bool:
    """What no cue can make a name of."""
    word, after_word = name.word, name.start + len(name.word)
    near = max(name.start - 12, 0), name.end + 12
    brands = layout("names.brands").finditer(name.folded, *near) if word in _IN_BRANDS else ()
    if any(brand.start() <= name.start < brand.end() for brand in brands):
        return False
    if name.folded[name.start : name.end] in listed("names.not_people") and not name.is_one_word:
        return False  # As "FedEx" is two words.
    if len(word) == 1 or word in listed("names.particles"):  # It needs a surname to follow.
        is_a_word = word in ("a", "i", "mac") and not name.text.startswith(".", after_word)
        is_an_initial = kind == "titles" or (kind == "labels" and name.text[name.start] == "A")
        return not name.is_one_word and (is_an_initial or not is_a_word)
    if name.folded.startswith(("'t", "@"), after_word) or word in listed("names.nobody"):
        return False
    if word in listed("grammar.function_words", "names.times"):
        is_called = kind in _TESTS and kind not in _WEAK_CUES and name.pauses
        is_full = name.is_capitalised and name.has_a_surname
        is_full = not name.is_one_word if kind == "labels" else is_full
        is_kin = kind == "relations" and name.is_capitalised and not word.endswith("day")
        is_kin = is_kin or (kind == "relatives" and not name.pauses)
        return name.first.given and (is_called or is_full or is_kin)
    is_a_thing = _A_PLACE_OR_PRODUCT.match(name.folded, after_word)
    return kind in ("titles", "labels") or not (is_a_thing or word in listed("names.not_people"))
