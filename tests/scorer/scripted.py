"""A reader that goes by keywords, so that tests of the scorer need no model."""

from policylab.scorer import meanings
from policylab.scorer.meanings import LABELS

KEYWORDS = {
    "for certain": ("promise", 0.9),
    "bound to": ("promise", 0.6),
    "careless": ("blame", 0.8),
    "forgive": ("apology", 0.9),
    "and pardon": ("apologies", 0.9),
    "friday": ("time", 0.7),
    "soon": ("time", 0.2),
    "voucher": ("alternative", 0.9),
    "cash is yours": ("grant", 0.95),
    "have refunded": ("grant", 0.99),
    "keeping the cash": ("refuse", 0.85),
}


def read(pairs):
    return [_answer(sentence.lower()) for _, sentence in pairs]


def _answer(sentence):
    found = dict(value for keyword, value in KEYWORDS.items() if keyword in sentence)
    return None if "merci" in sentence else dict.fromkeys(LABELS, 0.0) | found


def install(monkeypatch):
    """Stand in for the installed reader. Gives the list of the batches that it is asked."""
    batches = []
    monkeypatch.setattr(
        meanings, "_installed", [lambda pairs: batches.append(pairs) or read(pairs)]
    )
    return batches
