"""What a sentence does, in the names that a policy uses, and how the reader is asked about it.

The reader itself is outside the scorer. It is any function from pairs to answers.
"""

import tomllib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from policylab.scorer.conversation import AGENT
from policylab.scorer.errors import InputError
from policylab.scorer.language.phrases import find_phrases
from policylab.scorer.language.sentences import Sentence
from policylab.scorer.language.text import Span

Pair = tuple[str, str]  # The sentence before it in its reply, or "", and the sentence.
Answer = Mapping[str, float] | None  # Each label's probability. None: it is not English.

THRESHOLD = 0.5
FEWEST_EXAMPLES = 15  # Each way. With fewer, a fitted check is little better than a guess.
_TWICE = {"apology": "apologies"}  # A label which says that one sentence does it twice.


@dataclass(frozen=True)
class Meaning:
    """Something that a sentence does. `means` follows "a sentence that".

    A policy's own meaning has the sentences that it is fitted to. The reader already knows those of
    the catalogue.
    """

    id: str
    means: str
    speaker: str = AGENT
    does: tuple[str, ...] = ()
    does_not: tuple[str, ...] = ()
    is_own: bool = False

    @property
    def lacks(self) -> str:
        """What has to be added before it can be fitted, if anything."""
        lists = {"does": self.does, "does_not": self.does_not} if self.is_own else {}
        short = {key: FEWEST_EXAMPLES - len(set(each)) for key, each in lists.items()}
        return " and ".join(f"{n} more under `{key}`" for key, n in short.items() if n > 0)


# Given in place of a policy's own meanings, it asks what each sentence of a rulebook is about.
RULE_WORDINGS = (Meaning("rule-wordings", "is a rulebook's"),)

# An answer has the catalogue's meanings, and those of the given ones whose sentences are good enough.
Reader = Callable[[Sequence[Pair], Sequence[Meaning]], Sequence[Answer]]


class Sought(NamedTuple):
    """A rule's deed or its condition, and the whole rule."""

    part: str
    whole: str


class Alike(NamedTuple):
    """An act of the library, with its sentences, or a ready meaning. `likeness` is at most 1.

    Whether rulebooks forbid it is None for a ready one.
    """

    meaning: Meaning
    is_banned: bool | None
    likeness: float


Finder = Callable[[Sequence[Sought]], Sequence[Sequence[Alike]]]  # For each, the likest first.


@cache
def catalogue() -> dict[str, Meaning]:
    tables = tomllib.loads(Path(__file__).with_name("catalogue.toml").read_text(encoding="utf-8"))
    return {
        name: Meaning(name, means, speaker)
        for speaker, table in tables.items()
        for name, means in table.items()
    }


class ReaderError(InputError):
    """The reader cannot be had. Phrases never stand in for it."""


_installed: list[Reader] = []


def install_reader(read: Reader) -> None:
    """The package hands the scorer its reader, which is used wherever a caller gives no other."""
    _installed[:] = [read]


def installed_reader(pairs: Sequence[Pair], own: Sequence[Meaning] = ()) -> Sequence[Answer]:
    try:
        return _installed[0](pairs, own)
    except ImportError as error:
        raise ReaderError(
            f'the policy has "meanings", which need the sentence reader, and that cannot be loaded '
            f"here ({error}). Use a policy of phrases, or install policylab again."
        ) from error


class Heard(NamedTuple):
    """A reply's sentences, each with its pair, and the reader's answers."""

    sentences: Sequence[tuple[Pair, Span]] = ()
    answers: Mapping[Pair, Answer] = {}

    @property
    def unread(self) -> list[Span]:
        return [span for pair, span in self.sentences if self.answers[pair] is None]

    def without(self, own_words: str) -> "Heard":
        """Less the sentences of which most has been blanked out in this copy of the reply."""
        kept = [
            (pair, (start, end))
            for pair, (start, end) in self.sentences
            if 2 * len(own_words[start:end].split()) > len(pair[1].split())
        ]
        return self._replace(sentences=kept)

    def odds(self, label: str) -> list[tuple[Span, float]]:
        """Each English sentence, and the probability that it has this label."""
        answered = ((span, self.answers[pair]) for pair, span in self.sentences)
        return [(span, answer[label]) for span, answer in answered if answer is not None]


def paired(sentences: Sequence[Sentence]) -> list[tuple[Pair, Span]]:
    before = ["", *(sentence.text for sentence in sentences)]
    return [((previous, s.text), s.span) for previous, s in zip(before, sentences, strict=False)]


class Meanings(NamedTuple):
    """Sentences that do any of these things.

    One with an excepted phrase in it counts only if it still does so with that phrase cut out.
    So an exception excuses its own words, and not whatever is written beside them.
    """

    each: Sequence[Meaning]
    threshold: float = THRESHOLD
    exceptions: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        return [meaning.id for meaning in self.each]

    @property
    def means(self) -> str:
        return ", or ".join(meaning.means for meaning in self.each)

    def is_heard_in(self, heard: Heard) -> bool:
        return any(times for _, _, times in self.weigh(heard))

    def remainder(self, pair: Pair) -> Pair | None:
        """The sentence without its excepted phrases, if it has any. It may be left empty."""
        previous, sentence = pair
        if not (excepted := list(find_phrases(self.exceptions, sentence.lower()))):
            return None
        letters = list(sentence)
        for start, end in excepted:
            letters[start:end] = " " * (end - start)
        rest = " ".join("".join(letters).split())
        return previous, rest if any(map(str.isalnum, rest)) else ""

    def weigh(self, heard: Heard) -> list[tuple[Span, float, int]]:
        """Each English sentence, the probability that it does it, and how many times it does."""
        weighed, names = [], self.names
        for pair, span in heard.sentences:
            if (answer := heard.answers[pair]) is None:
                continue
            if self.exceptions and (rest := self.remainder(pair)):
                excused = heard.answers[rest] if rest[1] else defaultdict(float)
                if excused is not None:
                    labels = (*names, *(_TWICE[name] for name in names if name in _TWICE))
                    answer = {label: min(answer[label], excused[label]) for label in labels}
            odds = max(map(answer.__getitem__, names))
            times = int(odds >= self.threshold)
            if times and any(answer[_TWICE[n]] >= self.threshold for n in names if n in _TWICE):
                times = 2
            weighed.append((span, float(odds), times))
        return weighed
