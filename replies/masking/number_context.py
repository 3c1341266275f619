"""What the words around a number say that it is: a phone, a card, a reference, or a quantity."""

from dataclasses import dataclass
from enum import IntEnum

from policylab.scorer.language.lazy import lazy

REACH = 70  # How many characters before a number are read.


class Claim(IntEnum):
    """How firmly something says that a number is a phone's, or that it is a reference."""

    NONE = 0
    LOOSE = 1
    FIRM = 2


_MONTH = r"(?-i:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_MONEY = r"(?:[$€£¥₹](?! ?\d)|(?:dollars?|euros?|pounds?|usd|eur|gbp)\b)"
UNIT = (
    r"(?:(?:(?:business|working) )?(?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|week|month|year|time"
    r"|item|unit|piece|point|word|mile|inche?|lb|watt)s?\b|(?:[ckm]m|kg|ml|[kmg]b|rpm)\b|%"
    rf"|{_MONEY})"
)
_DAY, _CLOCK = r"(?:[0-2]?\d|3[01])", r"[0-2]?\d(?:[:.][0-5]\d)?"
_ALONE = r"(?<!\d[ )-])(?<!\d[ )-]{2})(?<!\d[ )-]{3})"
_NO_PHONES = lazy(
    r"(?i)(?=[\d$€£¥₹]|(?-i:[A-Z]))(?:"
    + "|".join(
        (
            r"[$€£¥₹] ?\d{1,12}(?:[,.]\d{1,3}(?!\d)){0,5}",
            # Tracking numbers of UPS, of postal services, and of USPS. A ZIP+4.
            r"\b(?-i:1Z(?: ?[0-9A-Z]){16}|[A-Z]{2}(?: ?\d){9}[A-Z]{2})\b",
            r"\b9[1-5]\d\d(?: ?\d{4}){4} ?\d\d(?![\d/])",
            r"\b(?-i:[A-Z]{2}) {1,2}\d{5}-\d{4}(?![\d-])",
            # Dates, unless they are the middle of something longer.
            rf"\b{_MONTH}(?: {_DAY},?)? (?:19|20)\d\d\b(?![.-]\d)",
            *(
                rf"(?<![\d+])(?<!\d{mark})(?:(?:19|20)\d\d{mark}[01]?\d{mark}{_DAY}"
                rf"|{_DAY}{mark}{_DAY}{mark}(?:19|20)\d\d|{_ALONE}{_DAY}{mark}{_DAY}{mark}\d\d)"
                rf"(?!{mark}?\d)"
                for mark in ("-", "/", r"\.")
            ),
            # Times, and amounts with decimals or a currency after them.
            r"(?<![\d.+-])[0-2]?\d:[0-5]\d(?::[0-5]\d)?(?:-[0-2]?\d:[0-5]\d)?(?!\d)",
            r"(?<![\d.+-])\d{1,12}\.\d\d?(?![.-]?\d|\)[.-]\d)",
            rf"(?<![\d.+-])(?<!\d )\d{{1,3}}(?:[ .]\d{{3}}){{1,3}}(?:,\d\d)? ?{_MONEY}",
            # A short quantity. After a pair of digits, another pair may be the end of a phone.
            r"(?<![\d./-])(?:24(?:/7|h)\b|24 ?hours\b)",
            rf"(?<![\d./-])(?!(?<=\D\d\d )\d\d )(?:{_CLOCK}(?: ?(?:-|to) ?{_CLOCK})? ?[ap]\.?m\b"
            rf"|\d\d?(?: ?(?:-|to) ?\d\d?)?(?: ?{UNIT}| {_MONTH}\b|(?:st|nd|rd|th)\b))",
        )
    )
    + ")"
)

_THINGS = r"order|(?<!in )case|ticket|claim|item|product|booking|parcel|package|shipment|return"
_CODES = (
    r"(?<!for )(?<!for your )ref(?:erence)?|tracking|invoice|receipt|confirmation|transaction|rma"
    r"|id|sku|serial|model|batch|isbn|ean|upc|barcode|waybill|consignment|voucher|code|size|zip"
    r"|imei|s/n|label|fedex|dhl|usps|evri|track it with|(?-i:UPS|DPD|GLS|PO)"
)
_REFERENCE = lazy(
    rf"(?i)(?<![a-z])(?:(?P<thing>{_THINGS})|(?P<code>{_CODES}))s?"
    r"(?P<named>(?:[ _-]?(?:number|num|no|nr|id|code|ref|reference)s?){0,2})\.??"
    r"(?(code)(?: (?:for|of|on) (?:your|the|this|that|my) \w+)?)"
    r"(?P<gap>(?: (?:is|was|are|were|as)\b|:\n{1,2}|[ :=(#*\"'-]){0,6})\Z"
)
_ENDS_A_SENTENCE = lazy(r"(?i)(?<!\bno)(?<!\bnr)(?<!\bref)\.")
_PART_OF_A_CODE = lazy(r"(?:[A-Za-z_#]|# |[A-Z][A-Z0-9][-/]|[A-Za-z]\d{1,9}-)\Z")
_IN_A_LINK = lazy(r"(?:://|www\.|\.[a-z]{2,12}/)\S*\Z")
_PHONE_WORD = (
    r"(?<![a-z])(?:(?:tele|cell)?phone[sd]?|tel|ph|mob(?:ile)?|cell|fax|landline|whatsapp|wa\.me|sms"
    r"|call(?:ed|ing|back)?|ring|dial|text|reach|contact|(?:my|our|new|home|work) number)(?![a-z])"
)
_CARD_WORD = r"(?<![a-z])(?<!gift )(?:card|visa|mastercard|amex|maestro|cc|debit|credit)(?![a-z])"
_FILLER = r"(?:[\W_]|number|no|me|us|you|back|on|at|is|was){0,12}\Z"
_PHONE_NEAR, _CARD_NEAR = lazy(f"(?i){_PHONE_WORD}"), lazy(f"(?i){_CARD_WORD}")
_PHONE_NAMED, _CARD_NAMED = lazy(f"(?i){_PHONE_WORD}{_FILLER}"), lazy(f"(?i){_CARD_WORD}{_FILLER}")


def without_quantities(text: str) -> str:
    """The same text, with the digits of dates, times, amounts and tracking numbers struck out."""
    return _NO_PHONES.sub(lambda match: "~" * len(match[0]), text)


@dataclass(frozen=True)
class Context:
    phone: Claim = Claim.NONE
    card: Claim = Claim.NONE
    reference: Claim = Claim.NONE
    tracking: bool = False


def context_of(text: str, start: int, end: int) -> Context:
    before = text[max(start - REACH, 0) : start]
    around = before + text[end : end + REACH // 3]
    phone = card = Claim.NONE
    if _PHONE_NEAR.search(around):
        phone = Claim.FIRM if _PHONE_NAMED.search(before) else Claim.LOOSE
    if _CARD_NEAR.search(around):
        card = Claim.FIRM if _CARD_NAMED.search(before) else Claim.LOOSE
    if Claim.FIRM in (phone, card):
        return Context(phone, card)
    if (named := _REFERENCE.search(before)) and not _ENDS_A_SENTENCE.search(named[0]):
        # "Your order: ..." may go on with anything. "Order ..." and "order number: ..." do not.
        firm = named["code"] or named["named"] or named["gap"].strip() in ("", "#")
        tracking = "tracking" in named[0].lower()
        return Context(phone, card, Claim.FIRM if firm else Claim.LOOSE, tracking)
    word = text[max(start - 4 * REACH, 0) : start].rpartition(" ")[2]
    if _PART_OF_A_CODE.search(before[-11:]) or _IN_A_LINK.search(word):
        return Context(phone, card, Claim.FIRM)
    return Context(phone, card)
