"""Finding the values that need no label, since their layout or their checksum says what they are."""

import re
from collections.abc import Iterator
from importlib import import_module

from policylab.replies.masking.passage import Detail, Passage
from policylab.replies.masking.wording import LAYOUTS, layout, pattern

DISTINCTIVE = 15  # Nothing else is written in so long a layout, so a slip in it is forgiven.
LONGEST_MAILBOX = 128

_FROM_THE_AT = pattern("(?i){email.from_the_at}")
_SPELLED_OUT = pattern(r"[ (\[{](?:(?<! ) ?at ?[)\]}]|dot |at {email.provider})")
_MAY_HOLD_A_PROFILE = pattern(r"[/$#](?:(?<!#)[@$]?[^\W\d]|(?<=\w#))")
_MAY_HOLD_A_BARE_AT = pattern(r" at [\w-]{2,41}\.\w")
_NATIONAL = "|".join(f"({each})" for each in LAYOUTS["national"].values())
_NATIONAL_NUMBER = pattern(rf"(?<![\w#-])(?<!\d[ .])(?:{_NATIONAL})(?!\w|[ .-]\d)")
_IBAN = pattern(r"\b(?=(?P<all>(?P<country>[A-Za-z]{2})\d\d(?:[ -]?[A-Za-z\d]){11,30}))")
_GROUP = pattern(r"\w+")
_ANY_DATE = pattern(r"(?i)(?<![\w./+-])(?<!\d )(?<!\d  ){time.date}(?![\w/-]|\.\d)")
_LONG_AGO = pattern(r"\b(?:19\d\d|200\d)\b|^\d\d?([./-])\d\d?\1[4-9]\d$")
_NOT_A_BIRTH = pattern(r"\b{between.not_a_birth}\b[^.!?]{0,24}\Z")
_SOME_DIGITS = pattern(r"\d[^\d\n]{0,12}\d[^\d\n]{0,12}\d")


def find_emails(passage: Passage) -> Iterator[Detail]:
    """And handles: a profile's address, a $cashtag, or a name#1234."""
    text, has_at = passage.text, "at" in passage.words
    if "@" in text or (has_at and _SPELLED_OUT.search(passage.folded)):
        yield from _around_an_at(text)
    if has_at and _MAY_HOLD_A_BARE_AT.search(text):
        yield from (
            Detail(*match.span(), "email") for match in layout("email.bare_at").finditer(text)
        )
    if _MAY_HOLD_A_PROFILE.search(text):
        for match in layout("handle.profile").finditer(text):
            yield Detail(*match.span(match.lastgroup or 0), "handle")


def _around_an_at(text: str) -> Iterator[Detail]:
    done = 0
    for domain in _FROM_THE_AT.finditer(text):
        at = domain.start()
        if at < done:
            continue
        before = text[max(done, at - LONGEST_MAILBOX) : at]
        if mailbox := layout("email.mailbox_backwards").match(before[::-1]):
            yield Detail(at - mailbox.end(), done := domain.end(), "email")
        elif handle := layout("handle.after_an_at").match(text, at):
            yield Detail(at, done := handle.end(), "handle")


def find_identifiers(passage: Passage) -> Iterator[Detail]:
    text = passage.text
    if not (passage.has_digits and _SOME_DIGITS.search(text)):
        return
    yield from _ibans(passage)
    for match in (*_NATIONAL_NUMBER.finditer(text), *layout("unchecked.any").finditer(text)):
        named = passage.context(*match.span()).named
        if (not named or match.lastgroup == "secret") and (match.lastgroup or _is_valid(match)):
            yield Detail(*match.span(), match.lastgroup or "id")
    # In a support conversation, a whole date from that long ago is nearly always a birth's.
    for match in _ANY_DATE.finditer(text):
        is_old = _LONG_AGO.search(match[0]) and not passage.follows(_NOT_A_BIRTH, match.start(), 40)
        if is_old and passage.context(*match.span()).named != "reference":
            yield Detail(*match.span(), "birthdate")


def _is_valid(match: re.Match[str]) -> bool:
    if len(match[0]) >= DISTINCTIVE:
        return True
    name = list(LAYOUTS["national"])[(match.lastindex or 1) - 1]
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
