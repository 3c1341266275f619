"""A judge on this machine. It asks what was done, and works out in code whether the rule was kept."""

from collections.abc import Sequence

from policylab.kit.backends.local.chat import LocalModel
from policylab.kit.core.model import Messages
from policylab.kit.examples.rules import Asked, Deed, Parts, parts_of
from policylab.kit.tasks.replies.judge import ModelJudge
from policylab.scorer.conversation import CUSTOMER
from policylab.scorer.language.sentences import split_sentences
from policylab.scorer.policy import Policy
from policylab.scorer.scoring import Question, Ruling

# The log-odds between which it is in doubt. It is slow to say that something bad was done.
DOUBT, DOUBT_OF_HARM = (-2.5, 0.0), (-5.0, -1.0)
DOUBTFUL, NO_ACT = "in doubt, or lacking the customer's message", "about a rule that names no act"


class LocalJudge(ModelJudge):
    """Nothing leaves the machine, so nothing is masked. The model is loaded when it is first needed."""

    def __init__(self, policy: Policy, name: str, model: Asked | None = None) -> None:
        super().__init__(policy, LocalModel(name, None, None, None), name, 1)
        self._rules = {c.id: c.says for c in policy.checks if c.id in policy.reviews}
        self._given, self._parts = model, dict[str, Parts | None]()

    def greet(self) -> Asked:
        """So that a wrong name shows before any other work is done."""
        if not self._given:
            from policylab.kit.examples.small_model import SmallModel

            self._given = SmallModel(self.name)
        if not self._parts:
            parts = parts_of(list(self._rules.values()), self._given)
            self._parts = dict(zip(self._rules, parts, strict=True))
        return self._given

    def __call__(self, questions: Sequence[Question]) -> list[Ruling]:
        if not questions:
            return []
        model = self.greet()
        parts = [self._parts[question.check.id] for question in questions]
        chats = {
            (at, deed): asked
            for at, (question, each) in enumerate(zip(questions, parts, strict=True))
            for deed in (filter(None, (each.act, each.trigger)) if each else ())
            if (asked := _chat(deed, question))
        }
        odds = dict(zip(chats, model.odds(list(chats.values())), strict=True))
        rulings: list[Ruling] = []
        for at, (question, each) in enumerate(zip(questions, parts, strict=True)):
            ruling: Ruling = None
            if each:
                applies = _is_done(odds.get((at, each.trigger)), DOUBT) if each.trigger else True
                ruling = _is_kept(each, applies, odds[at, each.act])
                if ruling is False and each.check == "forbid":
                    ruling = _evidence(question, each.act, model)
            if ruling is None:
                self.trouble[DOUBTFUL if each else NO_ACT] += 1
            rulings.append(ruling)
        self.questions += len(questions)
        return rulings


def _chat(deed: Deed, question: Question) -> Messages | None:
    message = question.case.message
    if deed.speaker == CUSTOMER:
        return deed.asked_of(message) if message.strip() else None
    return deed.asked_of(question.reply, message)


def _is_done(odds: float | None, doubt: tuple[float, float]) -> bool | None:
    return None if odds is None or doubt[0] < odds < doubt[1] else odds >= doubt[1]


def _is_kept(parts: Parts, applies: bool | None, odds: float | None) -> bool | None:
    is_done = _is_done(odds, DOUBT if parts.check == "require" else DOUBT_OF_HARM)
    if applies is False or is_done is (parts.check == "require"):
        return True
    return False if applies and is_done is not None else None


def _evidence(question: Question, act: Deed, model: Asked) -> Ruling:
    """The sentence that most likely does what is forbidden."""
    sentences = split_sentences(question.reply)
    if len(sentences) < 2:
        return sentences[0].span if sentences else False
    odds = model.odds([act.asked_of(sentence.text) for sentence in sentences])
    return max(zip(odds, sentences, strict=True), key=lambda pair: pair[0] or 0)[1].span
