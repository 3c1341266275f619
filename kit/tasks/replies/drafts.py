"""A model's response to a case, with its score. Training and measuring grade alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from policylab.kit.core.responses import Response
from policylab.replies.masking.masker import Masker
from policylab.scorer.cases import Case
from policylab.scorer.conversation import AGENT, Conversation, Turn
from policylab.scorer.policy import Policy
from policylab.scorer.score import Score
from policylab.scorer.scoring import Judge, Scoring


@dataclass(frozen=True)
class Draft:
    case: Case
    response: Response
    score: Score

    def __str__(self) -> str:
        return self.score.text

    def decided_right(self, policy: Policy) -> bool | None:
        """None if its case deserves no decision, or it only calls a tool. Silence is wrong."""
        if self.response.only_calls:
            return None
        right = policy.right_decision(self.case) if policy.decision_checks else None
        return self.score.decision == right if right else None

    def masked(self) -> "Draft":
        masker = Masker.for_case(self.case, self.score.text)
        calls, turns = (
            [replace(turn, text=masker.turn(turn)) for turn in own]
            for own in (self.response.calls, self.response.turns)
        )
        score = masker.score(self.score)
        response = replace(self.response, text=score.text, calls=calls, turns=turns)
        return Draft(masker.case(self.case), response, score)


def grade(
    policy: Policy, cases: Sequence[Case], responses: Sequence[Response], judge: Judge | None
) -> list[Draft]:
    conversations = zip(map(_conversation, responses), cases, strict=True)
    scores = Scoring(policy, conversations).finish(judge=judge)
    return list(map(Draft, cases, responses, map(_as_counted, scores, responses)))


def _conversation(response: Response) -> Conversation:
    said = Turn(AGENT, response.text if response.is_reply else "")
    return Conversation([*response.calls, said])


def _as_counted(score: Score, response: Response) -> Score:
    """What is no reply earns nothing and decides nothing. Its words are shown but not graded, since
    reasoning that was cut off has no closing tag to know it by. A lone tool call breaks no rule,
    and keeps none.
    """
    if response.is_reply:
        return score.for_training()
    ungraded = replace(score, text=response.text, verdicts=[], length_factor=1)
    return ungraded.forfeited(f"({response.fault})") if response.fault else ungraded
