"""The catalogue's sentences that may serve a new meaning. A large model wrote them, and they are free."""

import math
import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from policylab.scorer.meanings import THRESHOLD, Meaning, Reader, catalogue

RELATED = 0.5  # The share of a new meaning's sentences in which the reader hears a related one.


def related(does: Sequence[str], speaker: str, read: Reader) -> Meaning | None:
    """The ready meaning that most of these sentences have, with its own sentences."""
    answers = list(filter(None, read([("", sentence) for sentence in does], ())))
    heard = {each: sum(a[each.id] >= THRESHOLD for a in answers) for each in _written(speaker)}
    best = max(heard, key=heard.__getitem__)
    return best if heard[best] >= max(RELATED * len(does), 1) else None


def nearest(does: Sequence[str], speaker: str) -> list[str]:
    """All of the speaker's, first those that share the most of these sentences' rarer words."""
    pool, counts = _pool(speaker)
    own = Counter(word for sentence in does for word in _words(sentence))
    weights = {
        word: own[word] ** 0.5 * math.log(len(pool) / (1 + counts[word])) ** 2 for word in own
    }

    def likeness(sentence: str) -> float:
        return sum(weights.get(word, 0) for word in pool[sentence]) / math.sqrt(
            len(pool[sentence]) + 4
        )

    return sorted(pool, key=likeness, reverse=True)


@cache
def _written(speaker: str) -> list[Meaning]:
    paths = files("policylab.meaning").joinpath("sentences", "catalogue").iterdir()
    tables = (tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(paths, key=str))
    return [
        Meaning(each["id"], each["means"], speaker, tuple(each["does"]), tuple(each["does_not"]))
        for table in tables
        for each in table["meaning"]
        if each["id"] in catalogue() and catalogue()[each["id"]].speaker == speaker
    ]


@cache
def _pool(speaker: str) -> tuple[dict[str, list[str]], Counter[str]]:
    pool = {s: _words(s) for each in _written(speaker) for s in (*each.does, *each.does_not)}
    return pool, Counter(word for words in pool.values() for word in words)


def _words(sentence: str) -> list[str]:
    """Each once, and cut to a stem."""
    return sorted({word[:6] for word in re.findall(r"[a-z]+", sentence.lower())})
