"""Finding the values that need no label, since their layout or their checksum says what they are."""

import re
from collections.abc import Iterator
from importlib import import_module

from policylab.replies.masking.labels import Passage
from policylab.replies.masking.plain_text import Detail
from policylab.replies.masking.quantities import DATE
from policylab.scorer.language.lazy import lazy

# How each national number is written, by python-stdnum's name for it. A layout alone would take
# part numbers too, so the library has to accept the number.
_NATIONAL = {
    "us.ssn": r"\d{3}-\d\d-\d{4}",
    "br.cpf": r"\d{3}\.\d{3}\.\d{3}-\d\d",
    "cl.rut": r"\d\d?\.\d{3}\.\d{3}-[\dkK]",
    "es.dni": r"\d{8}-?[A-Z]",
    "es.nie": r"[XYZ]-?\d{7}-?[A-Z]",
    "it.codicefiscale": r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]",
    "fr.nir": r"[12] \d\d \d\d \d[\dAB] \d{3} \d{3} \d\d",
    "se.personnummer": r"(?:19|20)?\d{6}-\d{4}",
    "fi.hetu": r"\d{6}[A-]\d{3}[\dA-Y]",
    "ch.ssn": r"756\.\d{4}\.\d{4}\.\d\d",
    "in_.pan": r"[A-Z]{5}\d{4}[A-Z]",
    "in_.aadhaar": r"[2-9]\d{3} \d{4} \d{4}",
    "mx.curp": r"[A-Z]{4}\d{6}[HM][A-Z]{5}[A-Z\d]\d",
    "kr.rrn": r"\d{6}-[1-4]\d{6}",
}
_LAYOUTS = "|".join(f"({layout})" for layout in _NATIONAL.values())
_NATIONAL_NUMBER = lazy(rf"(?<![\w#-])(?<!\d[ .])(?:{_LAYOUTS})(?!\w|[ .-]\d)")
_IBAN = lazy(r"\b[A-Za-z]{2}\d\d(?:[ -]?[A-Za-z\d]){11,30}\b")
_PRINTED_IBAN = lazy(r"[A-Z]{2}\d\d(?: [A-Z\d]{4})(?: \d{4}){2,6}(?: \d{1,3}\b)?")
_GROUP = lazy(r"\w+")
_UNCHECKED = lazy(
    r"(?<![\w-])(?:(?P<id>[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]|[STFGM]\d{7}[A-Z]|\d{5}-\d{7}-\d)"
    r"|(?P<bank>\d\d-\d\d-\d\d[ ,/]{1,3}\d{8}|0x[\da-fA-F]{40}|bc1[a-z\d]{25,60})"
    r"|(?P<secret>(?:[sr]k[_-](?:live|test|proj|ant)?|gh[pous]_|xox[bp]-|AKIA|AIza|eyJ)[\w.-]{14,}\w)"
    r")(?![\w-])"
)
_ANY_DATE = lazy(rf"(?i)(?<![\w./-]){DATE}(?![\w/-]|\.\d)")
_LONG_AGO = lazy(r"\b(?:19\d\d|200\d)\b|^\d\d?([./-])\d\d?\1[4-9]\d$")
_NOT_A_BIRTH = lazy(
    r"\b(?:since|bought|purchased|built|made|founded|opened|joined|issued|dated|from|until|installed"
    r"|manufactured|established|released|shows?|showing|says|version|firmware)\b[^.!?]{0,24}\Z"
)
_SOME_DIGITS = lazy(r"\d[^\d\n]{0,12}\d[^\d\n]{0,12}\d")


def find_identifiers(passage: Passage) -> Iterator[Detail]:
    text = passage.text
    if not _SOME_DIGITS.search(text):
        return
    yield from _ibans(text)
    for match in (*_NATIONAL_NUMBER.finditer(text), *_UNCHECKED.finditer(text)):
        named = passage.context(*match.span()).named
        if (not named or match.lastgroup == "secret") and (match.lastgroup or _is_valid(match)):
            yield Detail(*match.span(), match.lastgroup or "id")
    # In a support conversation, a whole date from that long ago is nearly always a birth's.
    for match in _ANY_DATE.finditer(text):
        before = passage.folded[max(match.start() - 40, 0) : match.start()]
        if _LONG_AGO.search(match[0]) and not _NOT_A_BIRTH.search(before):
            if passage.context(*match.span()).named != "reference":
                yield Detail(*match.span(), "birthdate")


def _is_valid(match: re.Match[str]) -> bool:
    name = list(_NATIONAL)[(match.lastindex or 1) - 1]
    return bool(import_module(f"stdnum.{name}").is_valid(match[0]))


def _ibans(text: str) -> Iterator[Detail]:
    """Words may follow one with only a space between, so each possible end is tried."""
    done = 0
    while match := _IBAN.search(text, done):
        from stdnum import iban

        start = match.start()
        ends = [group.end() for group in _GROUP.finditer(text, *match.span())]
        ends = [end for end in ends if iban.is_valid(text[start:end], check_country=False)]
        # With one digit wrong it fails the checksum, and still gives the rest away.
        ends += [printed.end()] if (printed := _PRINTED_IBAN.match(text, start)) else []
        done = ends[0] if ends else start + 4
        if ends:
            yield Detail(start, done, "bank")
