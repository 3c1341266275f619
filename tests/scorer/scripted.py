"""A reader that goes by keywords, so that tests of the scorer need no model."""

from policylab.scorer import meanings
from policylab.scorer.meanings import catalogue

KEYWORDS = {
    "for certain": ("promise", 0.9),
    "bound to": ("promise", 0.6),
    "your boss": ("asks-for-a-manager", 0.9),
    "pass this up": ("escalation", 0.9),
    "it costs": ("quoting-a-price", 0.9),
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


def read(pairs, own=()):
    """A meaning of one's own is heard in a sentence that holds one of its `does`. "poor" is never fitted."""
    return [_answer(sentence.lower(), own) for _, sentence in pairs]


def _answer(sentence, own):
    found = dict(value for keyword, value in KEYWORDS.items() if keyword in sentence)
    fitted = (meaning for meaning in own if meaning.id != "poor")
    found |= {m.id: 0.9 * any(each.lower() in sentence for each in m.does) for m in fitted}
    return None if "merci" in sentence else dict.fromkeys([*catalogue(), "apologies"], 0.0) | found


def install(monkeypatch):
    """Stand in for the installed reader. Gives the list of the batches that it is asked."""
    batches = []
    monkeypatch.setattr(
        meanings, "_installed", [lambda pairs, own: batches.append(pairs) or read(pairs, own)]
    )
    return batches
