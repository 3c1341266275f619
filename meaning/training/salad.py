"""Text that is not language, made from the words of sentences that are."""

import string
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from random import Random

_KEYS = ("asdfghjkl", "qwertyuiop", "zxcvbnm", "sdfjk", string.ascii_lowercase)


class Salad:
    def __init__(self, sentences: Sequence[str], random: Random) -> None:
        self._random = random
        self._sentences = [[w.strip(".,!?") for w in sentence.split()] for sentence in sentences]
        self._words = [word for sentence in self._sentences for word in sentence if word]
        self._distinct = sorted(set(self._words))
        self._next = defaultdict(list)
        for word, following in pairwise(self._words):
            self._next[word].append(following)

    def toss(self) -> str:
        kinds = {self._shuffled: 4, self._drawn: 3, self._keywords: 4, self._swapped: 2}
        kinds |= {self._mashed: 1, self._stuck: 2, self._walk: 1}
        kind = self._random.choices(list(kinds), list(kinds.values()))[0]
        words = kind(self._random.choice((4, 5, 6, 7, 8, 9, 10, 12, 14, 18, 26)))
        return self._random.choices((" ", ", "), (12, 1))[0].join(words) + "."

    def _shuffled(self, count: int) -> list[str]:
        words: list[str] = []
        while len(words) < max(count, 8):
            words += self._random.choice(self._sentences)
        return self._random.sample(words, len(words))

    def _drawn(self, count: int) -> list[str]:
        return self._random.choices(self._words, k=count)

    def _keywords(self, count: int) -> list[str]:
        if self._random.random() < 0.5:
            return self._random.choices(self._distinct, k=count)
        return [word for word in self._drawn(8 * count) if len(word) > 4][:count]

    def _swapped(self, count: int) -> list[str]:
        """A sentence's small words, around strangers."""
        words: list[str] = []
        while sum(len(word) > 3 for word in words) < 5:
            words += self._random.choice(self._sentences)
        return [self._random.choice(self._distinct) if len(word) > 3 else word for word in words]

    def _mashed(self, count: int) -> list[str]:
        keys, random = self._random.choice(_KEYS), self._random
        return ["".join(random.choices(keys, k=random.randint(3, 9))) for _ in range(count // 3)]

    def _stuck(self, count: int) -> list[str]:
        words = self._random.choice(self._sentences)[: self._random.randint(1, 3)]
        return words * max(4, count // len(words))

    def _walk(self, count: int) -> list[str]:
        """Each pair of words has been seen together, and the whole goes nowhere."""
        words = self._drawn(1)
        while len(words) < count + 10:
            words.append(self._random.choice(self._next[words[-1]] or self._words))
        return words
