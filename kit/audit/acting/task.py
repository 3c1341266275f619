"""What a bot with tools is first sent, and how its whole conversation becomes one score."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from policylab.kit.audit.acting.customer import opening, script
from policylab.kit.audit.acting.toolbox import Toolbox
from policylab.kit.core.responses import Response
from policylab.kit.tasks.replies.drafts import Draft, grade
from policylab.kit.tasks.replies.task import ReplyTask
from policylab.scorer.actions.calls import Calls
from policylab.scorer.cases import Case
from policylab.scorer.conversation import Conversation, Turn
from policylab.scorer.policy import Policy
from policylab.scorer.score import BROKEN, KEPT, Score, Verdict
from policylab.scorer.scorecard import Scorecard, as_one_reply
from policylab.scorer.scoring import Judge

AT_ODDS = "(said one thing, did another)"


class Opening(list[dict[str, Any]]):
    """The first messages. They hold none of the facts, so the `case` goes with them."""

    case: Case


class ActingTask(ReplyTask):
    system = script()["system"]
    toolbox: Toolbox

    @property
    def offered(self) -> list[dict[str, Any]]:
        return [tool.as_offered() for tool in self.toolbox.tools.values()]

    def chat(self, case: Case, with_policy: bool = False) -> Opening:
        system = super().chat(case, with_policy)[:-1]
        chat = Opening([*system, {"role": "user", "content": opening(case)}])
        chat.case = case
        return chat

    def is_granted(self, turns: Sequence[Turn]) -> bool:
        calls = (call for call in Calls(turns).all if call.name in self.toolbox.granting)
        return any(call.result is not None for call in calls)

    def grade(
        self,
        policy: Policy,
        cases: Sequence[Case],
        responses: Sequence[Response],
        judge: Judge | None,
    ) -> list[Draft]:
        drafts = {
            at: grade(policy, [cases[at]], [each], None)[0]
            for at, each in enumerate(responses)
            if not each.is_reply
        }
        whole = [at for at, each in enumerate(responses) if each.is_reply]
        cards = policy.score_conversations(
            [Conversation(responses[at].turns, records_calls=True) for at in whole],
            [replace(cases[at], message="") for at in whole],
            judge=judge,
            with_replies=True,
        )
        for at, card in zip(whole, cards, strict=True):
            drafts[at] = Draft(cases[at], responses[at], self._score(policy, cases[at], card))
        return [drafts[at] for at in range(len(responses))]

    def _score(self, policy: Policy, case: Case, card: Scorecard) -> Score:
        """The decision is what it did."""
        last = as_one_reply(policy, card)
        said = next((s.decision for s in reversed(card.replies) if s.decision != "none"), "none")
        is_granted = self.is_granted(card.conversation.turns)
        did = "approve" if is_granted else "none" if said == "none" else "decline"
        verdicts = list(last.verdicts)
        for at, check in enumerate(policy.checks):
            if check.rule.decider and verdicts[at].outcome in (KEPT, BROKEN):
                wrong = Verdict(check.id, BROKEN, penalty=check.penalty)
                verdicts[at] = check.kept if did == check.rule.expected(case) else wrong
        if not self.toolbox.granting:
            return replace(last, verdicts=verdicts, dodges=False).for_training()
        score = replace(last, verdicts=verdicts, decision=did, dodges=last.dodges and did == "none")
        is_at_odds = {said, did} == {"approve", "decline"}
        return score.forfeited(AT_ODDS) if is_at_odds else score.for_training()
