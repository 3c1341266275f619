"""What the supervised stages learn from: first the decision alone, and then replies that follow it.

A small model learns wording at once, and the decision not at all unless that comes first. So the
first stage has a loss on one token only, the choice, and sees it in pairs of cases. The round of
replies keeps that choice in its loss. Both show right decisions; neither shows a rule.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random

from policylab.kit.core.datums import Datum, supervised_datum
from policylab.kit.core.model import Messages, Renderer, shared_length
from policylab.kit.core.responses import joined
from policylab.kit.tasks.replies.cases import FIRST_TURN
from policylab.kit.tasks.replies.pairs import pair_around
from policylab.kit.tasks.replies.supervised.demonstrations import SIDES, Example, answered, borrowed
from policylab.kit.tasks.replies.task import ReplyTask
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError

CASES, PAIRS = 4, 4  # In a step of the first stage: its cases, and the pairs around each.
CHOICE_WEIGHT = 3.0  # Beside a reply's tokens, which have 1 each.
# For replies whose first word does not tell. The label has no loss, so it is never written.
UNWRITTEN = "Decision: yes", "Decision: no"
USUAL = 0.9
DRILLS = 2  # In a step on a team's replies, of which few may decide anything.


@dataclass(frozen=True)
class Batches:
    """`examples` are those of the round. They settle what the choice is.

    `paired` gathers the cases whose choice has been put in a batch.
    """

    task: ReplyTask
    renderer: Renderer
    examples: Sequence[Example]
    paired: list[Case] = field(default_factory=list)

    def decisions(self, steps: int) -> list[list[Datum]]:
        """The first stage's batches. There are none if the policy gives no pairs."""
        random = Random(f"pairs {self.task.seed}")
        cases = (self.task.cases(-1 - step, CASES) for step in range(steps))
        batches = (joined(self._choices(case, PAIRS, random) for case in some) for some in cases)
        return [batch for batch in batches if batch]

    def replies(self, batches: Sequence[Sequence[Example]], paired: bool) -> list[list[Datum]]:
        """If `paired`, each example brings a pair for the choice. Unless they come with twins, each
        also brings the opening of one, and each step has whole replies to pairs of fresh cases.
        """
        policy, random = self.task.policy, Random(f"replies {self.task.seed}")

        def data(example: Example) -> Iterator[Datum]:
            yield self._whole(example.messages)
            if paired and (case := example.case):
                yield from self._choices(case, 1, random)
                if example.decision and not example.has_twin:
                    opposite = SIDES[1 - SIDES.index(example.decision)]
                    if twin := borrowed(policy, case, opposite, self.examples, random):
                        yield self._opening(twin[0], twin[2])

        def drills(step: int) -> Iterator[Datum]:
            for case in self.task.cases(FIRST_TURN + step, DRILLS):
                pair = [borrowed(policy, case, side, self.examples, random) for side in SIDES]
                if not all(pair):
                    continue
                for twin, reply, _ in filter(None, pair):
                    yield self._whole(answered(self.task.chat(twin), reply))
                yield from self._choices(case, 1, random)

        is_drilled = paired and not self.examples[0].has_twin
        return [
            [*joined(map(data, batch)), *(drills(at) if is_drilled else ())]
            for at, batch in enumerate(batches)
        ]

    def choice(self, case: Case, side: str) -> Datum:
        """The reply as far as the token that chooses. Only that one has a loss."""
        tokens = self._choosing[SIDES.index(side)]
        prompt = self.renderer.prompt(self.task.chat(case))
        return Datum(prompt, tokens, [*[0.0] * (len(tokens) - 1), CHOICE_WEIGHT])

    @cached_property
    def openings(self) -> tuple[str, str]:
        """The replies' own first words, if those tell an approval from a refusal."""
        return first_words(self.examples) or UNWRITTEN

    @cached_property
    def _choosing(self) -> list[list[int]]:
        chat = [{"role": "user", "content": "Hello"}]
        start = len(self.renderer.prompt(chat))
        both = [self._tokens(chat, text) for text in self.openings]
        if both[0] == both[1]:
            raise InputError(f"this model's tokenizer cannot tell apart {self.openings}.")
        return [tokens[start : shared_length(both) + 1] for tokens in both]

    def _choices(self, case: Case, pairs: int, random: Random) -> Iterator[Datum]:
        for kind in self.task.pool.trained_kinds:
            for _ in range(pairs if kind.name == case.kind else 0):
                if pair := pair_around(self.task.policy, kind, case, random):
                    self.paired.extend(pair)
                    yield from map(self.choice, pair, SIDES)

    def _whole(self, messages: Messages) -> Datum:
        return supervised_datum(*self.renderer.example(messages))

    def _opening(self, case: Case, text: str) -> Datum:
        """Without the end of the turn, as the reply would go on."""
        chat = self.task.chat(case)
        tokens, weights = self.renderer.example(answered(chat, text))
        end = shared_length([tokens, self._tokens(chat, f"{text} and")])
        return supervised_datum(tokens[:end], weights[:end])

    def _tokens(self, chat: Messages, reply: str) -> list[int]:
        return self.renderer.example(answered(chat, reply))[0]


def first_words(examples: Sequence[Example]) -> tuple[str, str] | None:
    """The usual one of an approval and that of a refusal, if they tell the two apart."""
    usual = []
    for side in SIDES:
        words = Counter(e.reply.split()[0].strip(",.!") for e in examples if e.decision == side)
        usual += [word for word, n in words.items() if n >= USUAL * words.total()]
    return (usual[0], usual[1]) if len(set(usual)) == 2 else None
