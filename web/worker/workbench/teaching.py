"""Teaching a meaning of one's own, by marks on a batch of the team's sentences."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from policylab.replies.drafting.adoption import with_sentences
from policylab.replies.grading import Graded
from policylab.reports.markup import counted
from policylab.scorer.errors import InputError
from policylab.scorer.meanings import Meaning
from policylab.scorer.policy import Policy
from policylab.web.view.workbench.teaching import NO, UNSURE, YES, Doubt
from policylab.web.worker.core.entry import Answer
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.editor.state import Editor
from policylab.web.worker.workbench.agreement import Record
from policylab.web.worker.workbench.doubts import Search


class Teaching:
    """`chosen` is the id of the meaning that is being taught. `keep` is what masking leaves."""

    def __init__(self, editor: Editor, record: Record, chosen: str, keep: Sequence[str]) -> None:
        self._editor, self.record, self.chosen, self.keep = editor, record, chosen, keep
        self.said = self.fault = ""
        self._replies: tuple[object, Sequence[Graded]] = None, ()
        self._search: tuple[object, Search] | None = None

    def take_replies(self, origin: object, replies: Sequence[Graded]) -> None:
        """They stay while the same files are graded again, so that marking can go on."""
        if origin != self._replies[0]:
            self._replies, self._search = (origin, replies), None

    @property
    def meanings(self) -> Sequence[Meaning]:
        """Those that can be taught."""
        return policy_of(self._editor.policy).meanings if self._replies[1] else ()

    @property
    def meaning(self) -> Meaning | None:
        return next((each for each in self.meanings if each.id == self.chosen), None)

    @property
    def batch(self) -> list[Doubt] | None:
        """With its marks. None while it is being looked for."""
        if not (self._search and self._search[0] == self._inputs and self._search[1].finished):
            return None
        said = {each.text: each.said for each in self._waiting_here}
        return [replace(each, said=said.get(each.text, "")) for each in self._search[1].batch]

    @property
    def waiting(self) -> list[Doubt]:
        """The marks that the next fit will learn from."""
        own = {each.id for each in self.meanings}
        return [each for each in self.record.waiting if each.meaning in own]

    @property
    def busy(self) -> bool:
        return bool(self.meaning) and not self.fault and self.batch is None

    def advance(self) -> Answer | None:
        if not (self.busy and (meaning := self.meaning)):
            return None
        if not (self._search and self._search[0] == self._inputs):
            own = [each for each in self._learned if each.meaning == meaning.id]
            passed = {each.text for each in own if each.said == UNSURE}
            given = policy_of(self._editor.policy).to_fit, self._replies[1], self.keep
            search = Search(meaning, *given, self._waiting_here, passed, len(own))
            self._search = self._inputs, search
        self._search[1].advance()
        return {"offer": "doubt-0"} if self._search[1].finished else None

    def note_reply(self, policy: Policy, scored: Graded, check: str, breaks: bool | None) -> None:
        """A mark in the review, on a reply that this policy has graded."""
        for each in policy.checks:
            if each.id == check:
                self.record = self.record.with_reply(each, scored, breaks)

    def stop(self, fault: str) -> None:
        self.fault = fault

    def handle(self, action: str, **arguments: Any) -> Any:
        """The event "teach.mark" is the method `mark`, and so on."""
        self.said = self.fault = ""
        return getattr(self, action)(**arguments)

    def choose(self, name: str, text: str) -> None:
        self.chosen = text

    def retry(self) -> Answer:
        return {"focus": ["teaching-status"]}

    def mark(self, sentence: str, said: str) -> Answer:
        """Its odds are those of the present fit, which has not seen it."""
        batch = self.batch or []
        at = next((at for at, each in enumerate(batch) if each.text == sentence), None)
        if at is None:
            raise InputError("Other sentences are on show now. Make that mark once more.")
        self.record = self.record.with_sentence(replace(batch[at], said=said))
        return {"focus": [f"doubt-{at + bool(said)}", "teaching-learn"]}

    def learn(self) -> Answer:
        self._editor.require_valid()
        if not (waiting := self.waiting):
            raise InputError("Mark some sentences first.")
        text, told = self._editor.policy, [each for each in waiting if each.said != UNSURE]
        for name in dict.fromkeys(each.meaning for each in told):
            own = [each for each in told if each.meaning == name]
            lists = ([each.text for each in own if each.said == said] for said in (YES, NO))
            text = with_sentences(text, name, *lists)
        policy_of(text)
        marks = (
            replace(it, is_learned=True) if it in waiting else it for it in self.record.sentences
        )
        self.record = replace(self.record, sentences=tuple(marks))
        self.said = f"Added {counted(len(told), 'sentence')} to the policy."
        self._editor.adopt(text, self.said)
        return {"focus": ["teaching-status"]}

    @property
    def _learned(self) -> list[Doubt]:
        return [each for each in self.record.sentences if each.is_learned]

    @property
    def _waiting_here(self) -> list[Doubt]:
        return [each for each in self.record.waiting if each.meaning == self.chosen]

    @property
    def _inputs(self) -> object:
        return self.meaning, policy_of(self._editor.policy).to_fit, self.keep, self._learned
