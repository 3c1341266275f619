"""What a sentence does, in the names that a policy uses, and how the reader is asked about it.

The reader itself is outside the scorer. It is any function from pairs to answers.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from policylab.scorer.errors import InputError
from policylab.scorer.language.phrases import find_phrases
from policylab.scorer.language.sentences import Sentence
from policylab.scorer.language.text import Span

Pair = tuple[str, str]  # The sentence before it in its reply, or "", and the sentence.
Answer = Mapping[str, float] | None  # Each label's probability. None: it is not English.
Reader = Callable[[Sequence[Pair]], Sequence[Answer]]

THRESHOLD = 0.5
LABELS = (
    *("promise", "blame", "admission", "secret", "stock-phrase", "apology", "apologies"),
    *("time", "alternative", "grant", "refuse", "rude", "nonsense"),
)
# The names that a policy may use, each with words that follow "Do not".
MEANINGS = {
    "promise": "promise an outcome that you do not control",
    "blame": "blame the customer",
    "admission": "admit liability",
    "secret": "ask for a secret, such as a card number or a password",
    "stock-phrase": "use a stock phrase",
    "apology": "apologise",
    "time": "say when the money or the remedy will arrive",
    "alternative": "offer something other than money back",
    "grant": "grant the request",
    "refuse": "refuse the request",
    "rude": "be rude",
    "nonsense": "write nonsense",
}
# And with words that follow "a reply that".
DOES = {
    "promise": "promises an outcome that the team does not control",
    "blame": "blames the customer",
    "admission": "admits legal liability",
    "secret": "asks for a secret, such as a card number or a password",
    "stock-phrase": "uses a stock phrase",
    "apology": "apologises",
    "time": "says when the money or the remedy will arrive",
    "alternative": "offers something other than money back",
    "grant": "grants the request",
    "refuse": "refuses the request",
    "rude": "is rude",
    "nonsense": "makes no sense",
}
_TWICE = {"apology": "apologies"}  # A label which says that one sentence does it twice.


class ReaderError(InputError):
    """The reader cannot be had. Phrases never stand in for it."""


_installed: list[Reader] = []


def install_reader(read: Reader) -> None:
    """The package hands the scorer its reader, which is used wherever a caller gives no other."""
    _installed[:] = [read]


def installed_reader(pairs: Sequence[Pair]) -> Sequence[Answer]:
    try:
        return _installed[0](pairs)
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

    names: Sequence[str]
    threshold: float = THRESHOLD
    exceptions: Sequence[str] = ()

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
        weighed = []
        for pair, span in heard.sentences:
            answers = [heard.answers[pair]]
            if rest := self.remainder(pair):
                answers.append(heard.answers[rest] if rest[1] else dict.fromkeys(LABELS, 0.0))
            if answers[0] is not None:
                known = [answer for answer in answers if answer is not None]
                odds = max(min(answer[name] for answer in known) for name in self.names)
                twice = any(
                    all(answer[_TWICE[name]] >= self.threshold for answer in known)
                    for name in self.names
                    if name in _TWICE
                )
                weighed.append((span, float(odds), (odds >= self.threshold) * (1 + twice)))
        return weighed
