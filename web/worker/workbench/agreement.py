"""A person's marks, each with what the check had said before it could learn from that mark."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from policylab.replies.grading import Graded
from policylab.reports.markup import counted
from policylab.scorer.checks import Check
from policylab.scorer.file.plain_words import check_in_words
from policylab.scorer.language.sentences import split_sentences
from policylab.scorer.policy import Policy
from policylab.scorer.score import BROKEN, NOT_CHECKED
from policylab.web.view.workbench.teaching import NO, YES, Doubt


def digest(*texts: str | None) -> str:
    return hashlib.blake2b(ascii(texts).encode(), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Record:
    """`sentences` are those that were marked, for any meaning. `replies` says, by check and then
    by reply, whether the check had agreed with the mark in the review."""

    sentences: tuple[Doubt, ...] = ()
    replies: Mapping[str, Mapping[str, bool]] = field(default_factory=dict)

    @property
    def waiting(self) -> list[Doubt]:
        return [each for each in self.sentences if not each.is_learned]

    def with_sentence(self, doubt: Doubt) -> "Record":
        """One with nothing `said` of it is taken back."""
        others = [
            it for it in self.sentences if (it.meaning, it.text) != (doubt.meaning, doubt.text)
        ]
        return replace(self, sentences=(*others, doubt) if doubt.said else tuple(others))

    def with_reply(self, check: Check, scored: Graded, breaks: bool | None) -> "Record":
        name = _name_of(check)
        reply = digest(scored.score.text, scored.agent, scored.date, scored.conversation)
        agreed = {key: each for key, each in self.replies.get(name, {}).items() if key != reply}
        outcome = next(it.outcome for it in scored.score.verdicts if it.check == check.id)
        if breaks is not None and outcome != NOT_CHECKED and not self._was_taught(check, scored):
            agreed[reply] = breaks == (outcome == BROKEN)
        return replace(self, replies={**self.replies, name: agreed})

    def in_words(self, policy: Policy) -> dict[str, str]:
        """By the id of each check."""
        return {check.id: self._in_words(check) for check in policy.checks}

    def _in_words(self, check: Check) -> str:
        doubtful = list(self._on_sentences(check))
        replies = list(self.replies.get(_name_of(check), {}).values()) if self.replies else []
        parts = [
            f"{sum(marks):,} of {counted(len(marks), *nouns)}"
            for marks, nouns in (
                (replies, ("reply", "replies")),
                (doubtful, ("doubtful sentence",)),
            )
            if marks
        ]
        lead = "Of your marks that it was not fitted to, it agreed with you on"
        return f"{lead} {', and on '.join(parts)}." if parts else ""

    def _on_sentences(self, check: Check) -> Iterator[bool]:
        """What has left the meaning's lists, as by Undo, no longer says anything of it."""
        for sought in filter(None, (check.rule.meanings, check.if_customer, check.if_agent)):
            for meaning in (each for each in sought.each if each.is_own):
                listed = {*meaning.does, *meaning.does_not}
                for mark in (each for each in self.sentences if each.meaning == meaning.id):
                    counts = mark.said in (YES, NO) and (mark.text in listed or not mark.is_learned)
                    if counts and mark.odds is not None:
                        yield (mark.odds >= sought.threshold) == (mark.said == YES)

    def _was_taught(self, check: Check, scored: Graded) -> bool:
        own = {each.id for each in check.meanings}
        learned = (each for each in self.sentences if each.is_learned and each.said in (YES, NO))
        taught = {each.origin for each in learned if each.meaning in own}
        texts = (scored.score.text, scored.case.message) if taught else ()
        return any(digest(it.text) in taught for text in texts for it in split_sentences(text))


def _name_of(check: Check) -> str:
    """A check that now looks for something else starts afresh. One that was only fitted again does not."""
    return digest(check.id, check_in_words(check))
