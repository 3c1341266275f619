"""Refusals of a refund that never say so: "this falls outside our returns window".

They count only in a reply that states no decision outright. Few replies get this far, so the
patterns are compiled when first used.
"""

import re

from policylab.scorer.language import lexicon
from policylab.scorer.language.clauses import Clause, clauses_of
from policylab.scorer.language.frames import spell_out
from policylab.scorer.language.sentences import sentence_around
from policylab.scorer.language.text import Span, Text, holds_any

_CUES = (
    "return",
    "refund",
    "money back",
    "final",
    "cooling",
    "cancel",
    "it back",
    "this back",
    "them back",
)
# Every such sentence has one of these, and most others have none.
_SIGNS = (
    *("window", "period", "deadline", "limit", "frame", "time for", "policy", "too late", "not "),
    *("n't", "cant", "unable", "inelig", "longer", "non", "final", "wish", "love", "much as"),
    *("only", "must", "has to", "have to", "need to", "you have"),
)
_WINDOW = (
    r"(?:returns?|refunds?|cancellation|cooling[- ]off) (?:window|period|deadline|limit|time ?frame)"
    r"|(?:window|period|deadline|time) for (?:an? )?(?:returns?|refunds?|returning)"
)
_OUT_OF_TIME = (
    rf"\b(?:outside|out|past|beyond|exceeds?|exceeded|missed|after) (?:of )?(?:\S+ ){{0,4}}"
    rf"(?:{_WINDOW}|days? returns? policy)|(?:{_WINDOW}) (?:\S+ ){{0,6}}?(?:closed|passed|expired"
    r"|ended|elapsed|lapsed|(?:is|are) (?:now |already )?over|r[au]n out)\b"
    r"|\btoo late (?:for an? return|to return|to send (?:it|this|them) back)"
)
_NOT_RETURNABLE = (
    r"\b(?:can not|can no longer|not able to) (?:be (?:\S+ or )?(?:returned|sent back|taken back)"
    r"|take (?:it|this|them) back|return (?:it|this|them)\b)"
    r"|\b(?:is|are|was|as) (?:not|non|no longer)[- ]returnable"
    r"|\b(?:not|no longer) (?:eligible|qualify|qualifies) for (?:an? )?return"
)
_FINAL = (
    r"\bsales are final|\b(?:is|was) (?:(?:sold|marked|bought) (?:as )?)?(?:an? )?final[- ]sale"
)
_WISH = (
    r"\b(?:wish|if only) (?:that )?(?:i|we) (?:could|w(?:as|ere) able to) (?:{act})"
    r"|\b(?:would love|much as (?:i|we) would like) to (?:{act})"
)
_ACT = r"refund|reimburse|(?:give|offer|issue|approve|get) (?:\S+ ){0,3}?(?:refund|money back)"
_LEFT_OPEN = (
    r"\b(?:although|though|normally|usually|but (?:let me|i will|i'll|we will|we'll|i need|first)"
    r"|(?:make|made|making) (?:an|a one-\w+) exception|but (?:i|we) can (?:still )?refund)\b"
)
_HEDGED = r"\b(?:not|never|may|might|whether|before|check)\b"
_UNIT = r"(\d{1,3})[ -](hour|day|week|month)s?\b"
_HOURS = {"hour": 1, "day": 24, "week": 168, "month": 720}


def implied_refusals(text: Text, regrets: bool) -> list[Span]:
    """The clauses that leave no way to a refund."""
    found: list[Span] = []
    end = 0
    if not holds_any(text.lower, _CUES):
        return found
    for cue in re.finditer("|".join(_CUES), text.lower):
        if cue.start() < end:
            continue
        start, end = sentence_around(text, cue.start())
        sentence = text.blocks[start:end]
        if not holds_any(sentence, _SIGNS) or re.search(_LEFT_OPEN, sentence):
            continue
        for clause in clauses_of(sentence):
            stated = not (clause.supposed or clause.asked or clause.condition)
            if stated and (_refuses(clause, sentence, regrets) or _over(clause, text, start, end)):
                found.append((start + clause.span[0], start + clause.span[1]))
    return found


def _refuses(clause: Clause, sentence: str, regrets: bool) -> bool:
    words = spell_out(clause.text)
    if re.search(lexicon.MANNER, words):
        return False
    if wish := re.search(_WISH.format(act=_ACT), words):
        return "love" not in wish[0] or " but " in sentence
    this_case = regrets or bool(re.search(lexicon.ABOUT_THIS_CASE, words))
    if re.search(_NOT_RETURNABLE, words):
        return this_case
    if re.search(_HEDGED, words):
        return False
    if re.search(_FINAL, words):
        return regrets
    late = re.search(_OUT_OF_TIME, words)
    return late is not None and (this_case or bool(re.match(_WINDOW, late[0])))


def _over(clause: Clause, text: Text, start: int, end: int) -> bool:
    """A time limit, with a longer time beside it: "only within 30 days, and it has been 45 days"."""
    limit = re.search(
        rf"(?:refund|return).*\b(?:within|up to|for|first) {_UNIT}"
        rf"|{_UNIT} (?:to|for an?) (?:refund|return)",
        clause.text,
    )
    if not limit or not re.search(r"\b(?:only|must|has to|have to|need to|have \d)", clause.text):
        return False
    first, last = sentence_around(text, max(start - 1, 0))[0], sentence_around(text, end + 1)[1]
    allowed = _hours(limit)
    for spent in re.finditer(
        rf"\b{_UNIT} (?:ago|old)|\bbeen (?:\w+ ){{0,2}}?{_UNIT}", text.lower[first:last]
    ):
        beyond = re.search(r"\b(?:more than|over) ", spent[0])
        if _hours(spent) > allowed or (beyond and _hours(spent) == allowed):
            return True
    return False


def _hours(time: re.Match[str]) -> int:
    count, unit = filter(None, time.groups())
    return int(count) * _HOURS[unit]
