"""Whether a refund is at issue at all, so that rules about refunds leave other talk alone."""

from policylab.scorer.language.lazy import lazy

_BACK = r"(?:money|cash|payment|funds|amount|deposit|fee|charge|[$€£¥₹] ?[\d.,]+)"
_REFUND = (
    rf"(?:refund|reimburs|repay|charge-? ?back|{_BACK} (?:\S+ ){{0,5}}?(?:back|revers|return|credit)"
    rf"|(?:revers|return|credit|back )\w* (?:\S+ ){{0,3}}?{_BACK}|(?:pay|paid|credit\w*) (?:\w+ )?back"
    r"|back (?:on|to|in|into|onto) (?:your|the) (?:\S+ )?(?:card|account|bank|payment|wallet)"
    r"|returns? (?:window|period|policy))"
)
_NAMED = lazy(rf"(?i){_REFUND}")
_ASKED_FOR = lazy(
    r"(?i)\b(?:want|like|need|demand|request|expect|give me|send me|(?:can|could|may) (?:i|we|you))"
    r"\w* (?:(?:to|please|get|have|issue|me|us|an?|my|our|the|full|partial) ){0,5}"
    r"(?:refund(?:ed)?\b(?! (?:status|policy|update))|reimburse|money back)"
    r"|(?:^|[.!?,] |please )(?:refund|reimburse) (?:me|us|my|it|this|the|please)\b"
)


def names_a_refund(text: str) -> bool:
    return _NAMED.search(text) is not None


def asks_for_a_refund(message: str) -> bool:
    """Outright. "Where is my refund?" asks for no decision."""
    return _ASKED_FOR.search(message) is not None
