"""Having a language model write checks for the rules that are left to a person."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from policylab.replies.drafting import adoption
from policylab.replies.drafting.proposals import (
    Proposal,
    Wanted,
    prompt_for,
    read_answer,
    wanted_by,
)
from policylab.reports.markup import counted
from policylab.scorer.errors import InputError
from policylab.scorer.file.lint import unfitted
from policylab.scorer.file.plain_words import check_in_words
from policylab.scorer.meanings import FEWEST_EXAMPLES
from policylab.scorer.policy import Policy
from policylab.web.view.workbench.assistant import Outcome
from policylab.web.worker.core.entry import Answer
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.core.reading import read
from policylab.web.worker.editor.state import Editor
from policylab.web.worker.workbench import endpoint

RULES_AT_ONCE = 3  # A longer answer is often cut short.
MOST_OUTCOMES = 300


@dataclass(frozen=True)
class Exchange:
    """Until rules are `picked`, the prompt has the first that no answer has dealt with. An `answer`
    that `is_taken` is being fitted. The first `newest` of the `outcomes` are the last answer's."""

    picked: tuple[str, ...] | None = None
    answer: str = ""
    is_taken: bool = False
    outcomes: tuple[Outcome, ...] = ()
    newest: int = 0
    address: str = ""
    model: str = ""

    def for_storage(self) -> "Exchange":
        return replace(self, address=endpoint.without_secrets(self.address))


@lru_cache(maxsize=1)
def _proposed(text: str, answer: str) -> tuple[dict[Wanted, Proposal], Policy]:
    """Kept, since a wait for the fit asks again several times a second."""
    proposals = read_answer(answer, wanted_by(policy_of(text)), "The answer")
    return proposals, policy_of(adoption.with_proposals(text, proposals))


class Assistant:
    """`awaited` is the host whose answer the page is waiting for."""

    def __init__(self, editor: Editor, exchange: Exchange) -> None:
        self._editor, self.exchange = editor, exchange
        self.awaited = self.said = self.fault = ""

    @property
    def wanted(self) -> list[Wanted]:
        return wanted_by(policy_of(self._editor.policy))

    @property
    def picked(self) -> list[Wanted]:
        wanted, exchange = self.wanted, self.exchange
        if exchange.picked is not None:
            return [each for each in wanted if each.id in exchange.picked]
        answered = {each.words for each in exchange.outcomes if not each.is_checked}
        return [each for each in wanted if each.words not in answered][:RULES_AT_ONCE]

    @property
    def busy(self) -> bool:
        return self.exchange.is_taken and not self._editor.error

    def advance(self) -> None:
        text, asked = self._editor.policy, self.picked
        proposals, proposed = _proposed(text, self.exchange.answer)
        unfitted(proposed, read)  # The fit is waited for here, where asking again costs little.
        new, refused = adoption.adopt(text, proposals, read)
        news = [_outcome(it, proposals[it], it in refused, policy_of(new)) for it in proposals]
        earlier = (it for it in self.exchange.outcomes if all(it.words != n.words for n in news))
        outcomes = (*news, *earlier)[:MOST_OUTCOMES]
        self._change(picked=None, answer="", is_taken=False, outcomes=outcomes, newest=len(news))
        self.said = _summary(news, left_out=sum(each not in proposals for each in asked))
        self._editor.replace(new, "Took the assistant's answer.")

    def stop(self, fault: str) -> None:
        self._change(is_taken=False)
        self.fault = fault

    def handle(self, action: str, **arguments: Any) -> Any:
        """The event "assistant.take" is the method `take`, and so on."""
        self.said = self.fault = ""
        return getattr(self, action)(**arguments)

    def pick(self, rule: str, name: str, text: str) -> None:
        others = [each.id for each in self.picked if each.id != rule]
        self._change(picked=(*others, rule) if text == "on" else tuple(others))

    def type(self, name: str, text: str) -> None:
        """`name` is answer, address or model."""
        self._change(**{name: text})

    def take(self) -> Answer:
        self._editor.require_valid()
        if not self.exchange.answer.strip():
            self.fault = "Paste the assistant's answer first."
            return {"focus": ["assistant-answer"]}
        _proposed(self._editor.policy, self.exchange.answer)
        self._change(is_taken=True)
        return {"focus": ["assistant-status"]}

    def send(self) -> Answer:
        if not self.picked:
            raise InputError("Tick at least one rule.")
        address, model = self.exchange.address, self.exchange.model
        request = endpoint.request(address, model, prompt_for(self.picked))
        self.awaited = endpoint.host_of(address)
        return {"request": request, "focus": ["assistant-status"]}

    def receive(self, status: int, body: str) -> None:
        host, self.awaited = self.awaited or "The endpoint", ""
        self._change(answer=endpoint.content_of(status, body, host))
        self.take()

    def cancel(self) -> Answer:
        self._change(is_taken=False)
        self.awaited, self.said = "", "Cancelled."
        return {"hang_up": True, "focus": ["assistant-take"]}

    def _change(self, **changes: Any) -> None:
        self.exchange = replace(self.exchange, **changes)


def _outcome(rule: Wanted, proposal: Proposal, is_refused: bool, policy: Policy) -> Outcome:
    check = next((each for each in policy.checks if each.id == rule.id), None)
    if is_refused:
        acts = [each for each in proposal[1:4] if each]
        is_short = any(min(len(it.does), len(it.does_not)) < FEWEST_EXAMPLES for it in acts)
        why = "Ask again, for all of them." if is_short else "Ask again, or try a larger model."
        cause = "too few" if is_short else "too poor: the reader could not tell its two lists apart"
        return Outcome(rule.words, f"Refused, since its sentences were {cause}. {why}")
    if rule.is_a_meaning:
        return Outcome(rule.words, "The meaning has its sentences now.", True)
    if not check:
        return Outcome(rule.words, "Taken out, as background that asks nothing of an agent.")
    if proposal.act:
        return Outcome(rule.words, f"Now a check. {check_in_words(check)}", True)
    if rule.has_a_check:
        return Outcome(rule.words, "It keeps the check that it had.", True)
    why = "a conversation cannot show whether it was kept"
    why = "it asks nothing of an agent" if proposal.check == "background" else why
    return Outcome(rule.words, f"Still left to a person: the assistant says that {why}.")


def _summary(outcomes: Sequence[Outcome], left_out: int) -> str:
    checked = sum(each.is_checked for each in outcomes)
    said = f"Of {counted(len(outcomes), 'rule')} answered, {checked:,} can now be checked."
    return f"{said} The answer left out {left_out:,}, so ask again." if left_out else said
