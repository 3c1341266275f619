"""Finding the values that need no label, since their layout or their checksum says what they are."""

import re
from collections.abc import Iterator
from importlib import import_module

from policylab.replies.masking.text.labels import Passage
from policylab.replies.masking.text.plain import Detail
from policylab.replies.masking.text.quantities import DATE
from policylab.replies.masking.text.wording import either
from policylab.scorer.language.lazy import lazy

DISTINCTIVE = 15  # Nothing else is written in so long a layout, so a slip in it is forgiven.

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
_IBAN = lazy(r"\b(?=(?P<all>(?P<country>[A-Za-z]{2})\d\d(?:[ -]?[A-Za-z\d]){11,30}))")
_GROUP = lazy(r"\w+")
_UNCHECKED = lazy(
    r"(?<![\w-])(?:(?P<id>[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]|[STFGM]\d{7}[A-Z]"
    r"|\d{5}-\d{7}-\d|\d{6}-\d\d-\d{4})"
    r"|(?P<bank>\d\d-\d\d-\d\d[ ,/]{1,3}\d{8}|\d{8}[ ,/]{1,3}\d\d-\d\d-\d\d"
    r"|0x[\da-fA-F]{40}|bc1[a-z\d]{25,60})"
    r"|(?P<secret>(?:[sr]k[_-](?:live|test|proj|ant)?|gh[pous]_|xox[bp]-|AKIA|AIza|eyJ)[\w.-]{14,}\w|\d{4,6}#)"
    r")(?![\w-])"
)
_ANY_DATE = lazy(rf"(?i)(?<![\w./+-])(?<!\d )(?<!\d  ){DATE}(?![\w/-]|\.\d)")
_LONG_AGO = lazy(r"\b(?:19\d\d|200\d)\b|^\d\d?([./-])\d\d?\1[4-9]\d$")
_NOT_A_BIRTH = lazy(rf"\b{either('between.not_a_birth')}\b[^.!?]{{0,24}}\Z")
_SOME_DIGITS = lazy(r"\d[^\d\n]{0,12}\d[^\d\n]{0,12}\d")


def find_identifiers(passage: Passage) -> Iterator[Detail]:
    text = passage.text
    if not (passage.has_digits and _SOME_DIGITS.search(text)):
        return
    yield from _ibans(passage)
    for match in (*_NATIONAL_NUMBER.finditer(text), *_UNCHECKED.finditer(text)):
        named = passage.context(*match.span()).named
        if (not named or match.lastgroup == "secret") and (match.lastgroup or _is_valid(match)):
            yield Detail(*match.span(), match.lastgroup or "id")
    # In a support conversation, a whole date from that long ago is nearly always a birth's.
    for match in _ANY_DATE.finditer(text):
        before = passage.folded[max(match.start() - 40, 0) : match.start()]
        is_old = _LONG_AGO.search(match[0]) and not _NOT_A_BIRTH.search(before)
        if is_old and passage.context(*match.span()).named != "reference":
            yield Detail(*match.span(), "birthdate")


def _is_valid(match: re.Match[str]) -> bool:
    if len(match[0]) >= DISTINCTIVE:
        return True
    name = list(_NATIONAL)[(match.lastindex or 1) - 1]
    return bool(import_module(f"stdnum.{name}").is_valid(match[0]))


def _ibans(passage: Passage) -> Iterator[Detail]:
    """By their country's length: with one digit wrong, one fails the checksum and gives the rest away."""
    for match in _IBAN.finditer(passage.text):
        from stdnum import iban, numdb

        layout = numdb.get("iban").info(match["country"].upper())[0][1].get("bban", "")
        length = 4 + sum(map(int, re.findall(r"\d+", layout)))
        start, written = match.start(), ""
        # Words may follow it with only a space between.
        for group in _GROUP.finditer(passage.text, *match.span("all")):
            written += group[0]
            is_printed = sum(map(str.isdigit, written)) > length / 2
            if len(written) == length and (
                iban.is_valid(written, check_country=False)
                or (is_printed and not passage.context(start, group.end()).named)
            ):
                yield Detail(start, group.end(), "bank")
