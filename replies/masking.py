"""Masking email addresses, phone numbers and card numbers."""

import re
from collections import Counter

_EMAIL = r"(?<![\w.+'-])[\w.+'-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}"
_GAP = r"[ .\u00a0\u2010-\u2013-]"
_DIGITS = (
    rf"(?<![\w$€£#/,.-])(?:\+ ?)?(?:\(\d{{1,5}}\){_GAP}?)?\d"
    rf"(?:(?:{_GAP}|{_GAP}?\(\d{{1,5}}\){_GAP}?|\r?\n(?=\d{{3}}))?\d){{3,40}}(?![\d@])"
)
_PERSONAL = re.compile(rf"(?P<email>{_EMAIL})|{_DIGITS}")
_CARD = re.compile(r"\d{4}\D?\d{4}\D?\d{4}\D?\d{4}(?!\d)|\d{4}\D\d{6}\D\d{4,5}(?!\d)")
_IS_A_REFERENCE = re.compile(
    r"\b(?:order|ref(?:erence)?|tracking|invoice|ticket|case|claim|item|product|booking|id)"
    r"(?:\W+(?:number|no|id|code|is))*\W*$",
    re.IGNORECASE,
)
_DATE = re.compile(r"\d{4}[.-]\d\d?[.-]\d\d?(?!\d)|\d\d?[.-]\d\d?[.-]\d{4}(?!\d)")


def mask(text: str, masked: Counter[tuple[str, str]]) -> str:
    """Replace each with [email], [phone] or [card], and count what was replaced in `masked`."""

    def replace(match: re.Match[str]) -> str:
        kind = (
            "email"
            if match["email"]
            else _kind(match[0], text[max(match.start() - 40, 0) : match.start()])
        )
        if kind is None:
            return match[0]
        masked[kind, match[0]] += 1
        return f"[{kind}]"

    return _PERSONAL.sub(replace, text)


def glimpse(kind: str, value: str) -> str:
    """Enough of a masked value to recognise it by, without printing it again."""
    if kind == "email":
        return f"{value[0]}…@{value.rpartition('@')[2]}"
    return "…" + re.sub(r"\D", "", value)[-4:]


def _kind(written: str, before: str) -> str | None:
    digits = re.sub(r"\D", "", written)
    is_reference = bool(_IS_A_REFERENCE.search(before))
    if written[0] != "+" and len(digits) >= 13:
        grouped = _CARD.match(written) and (not written.isdigit() or not is_reference)
        if grouped or (len(digits) <= 19 and _passes_luhn(digits) and not is_reference):
            return "card"
    if is_reference or _DATE.match(written):
        return None
    looks_like_phone = written[0] in "+(" or re.fullmatch(r"\d{3}-\d{4}", written)
    return "phone" if (7 if looks_like_phone else 9) <= len(digits) <= 15 else None


def _passes_luhn(digits: str) -> bool:
    doubled = (int(d) * (1 + i % 2) for i, d in enumerate(reversed(digits)))
    return sum(n // 10 + n % 10 for n in doubled) % 10 == 0
