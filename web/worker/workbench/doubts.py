"""Finding the team's own sentences that the reader is least sure of, a slice at a time."""

import random
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from policylab.replies.drafting.proposals import LONGEST_SENTENCE
from policylab.replies.grading import Graded
from policylab.scorer.conversation import CUSTOMER
from policylab.scorer.language.sentences import split_sentences
from policylab.scorer.language.text import Span
from policylab.scorer.meanings import THRESHOLD, Meaning, Pair, paired
from policylab.web.view.workbench.teaching import Doubt
from policylab.web.worker.core.reading import read
from policylab.web.worker.workbench.agreement import digest

BATCH = 20  # A fit takes too long to follow each mark.
MOST_SENTENCES, READ_AT_ONCE, MASKED_AT_ONCE = 1_500, 96, 10


class _Found(NamedTuple):
    reply: Graded
    pair: Pair
    span: Span
    odds: float | None = None


class Search:
    """`to_fit` are the policy's meanings, and `keep` is what masking leaves. The batch starts with
    what is `marked` already, and has nothing that is `passed` over. Each `turn` draws other replies."""

    def __init__(
        self,
        meaning: Meaning,
        to_fit: Sequence[Meaning],
        replies: Sequence[Graded],
        keep: Sequence[str],
        marked: Sequence[Doubt],
        passed: Collection[str],
        turn: int,
    ) -> None:
        self.meaning, self.batch, self.finished = meaning, list(marked), False
        self._to_fit, self._keep = to_fit, keep
        self._known = {*meaning.does, *meaning.does_not, *passed, *(each.text for each in marked)}
        shuffled = random.Random(turn).sample(replies, len(replies))
        self._unread = islice(self._sentences(shuffled), MOST_SENTENCES)
        self._slice: list[_Found] = []  # Kept while `read` is waited for.
        self._read: list[_Found] = []
        self._ranked: list[_Found] | None = None

    def advance(self) -> None:
        if self._ranked is None:
            self._slice = self._slice or list(islice(self._unread, READ_AT_ONCE))
            self._read += self._weighed(self._slice)
            if not self._slice:
                self._ranked = self._by_doubt()
            self._slice = []
            return
        for _ in range(MASKED_AT_ONCE):
            if not self._ranked or len(self.batch) >= BATCH:
                self.finished = True
                return
            best = self._ranked[-1]
            if (text := self._masked(best)) not in self._known:
                self._known.add(text)
                self.batch.append(Doubt(self.meaning.id, text, digest(best.pair[1]), best.odds))
            self._ranked.pop()

    def _text_of(self, reply: Graded) -> str:
        return reply.case.message if self.meaning.speaker == CUSTOMER else reply.score.text

    def _sentences(self, replies: Sequence[Graded]) -> Iterator[_Found]:
        """Each once, and paired as the scorer pairs it."""
        seen = set[str]()
        for reply in replies:
            for (before, sentence), span in paired(split_sentences(self._text_of(reply))):
                if sentence not in seen and span[1] - span[0] <= LONGEST_SENTENCE:
                    seen.add(sentence)
                    before = "" if self.meaning.speaker == CUSTOMER else before
                    yield _Found(reply, (before, sentence), span)

    def _weighed(self, found: list[_Found]) -> list[_Found]:
        if self.meaning.lacks:
            return found
        answers = zip(found, read([each.pair for each in found], self._to_fit), strict=True)
        name = self.meaning.id
        return [it._replace(odds=odds.get(name)) for it, odds in answers if odds is not None]

    def _by_doubt(self) -> list[_Found]:
        """The most doubtful last. Until it can be fitted, that is what shares its words."""
        own = _words(" ".join([self.meaning.means, *self.meaning.does]))

        def doubt(found: _Found) -> float:
            if found.odds is not None:
                return -abs(found.odds - THRESHOLD)
            return len(own & (words := _words(found.pair[1]))) / (len(words) + 1)

        return sorted(self._read, key=doubt)

    def _masked(self, found: _Found) -> str:
        """With its whole message, and by all that its conversation says of the people in it."""
        from policylab.replies.masking.masker import Masker  # The masker is a download.
        from policylab.replies.training_file import conversation_of

        masker = Masker.for_conversation(conversation_of(found.reply), self._keep)
        masked = masker.masked(self._text_of(found.reply))
        start, end = masked.from_original(found.span)
        # Half of a character, left by a bad export, cannot stand in a policy.
        return " ".join(masked.text[start:end].split()).encode(errors="replace").decode()


def _words(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w{4,}", text.lower())}
