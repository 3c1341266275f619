"""The reply task with more names, items and messages, some of which are kept for measuring."""

from collections.abc import Sequence
from functools import cached_property

from policylab.kit.core.model import Messages
from policylab.kit.tasks.replies.cases import Cases
from policylab.kit.tasks.replies.task import ReplyTask
from policylab.kit.tasks.replies.wording import Wording, wording_for
from policylab.scorer.cases import Case


class VariedTask(ReplyTask):
    @cached_property
    def wording(self) -> Wording:
        return wording_for(self.policy)

    @cached_property
    def pool(self) -> Cases:
        return Cases(self.policy, self._file, self.wording)


class TuneTask(VariedTask):
    """With the prompt of `policy.messages`. The kit's scripts keep the one that their adapters know."""

    def chats(self, cases: Sequence[Case], with_policy: bool = False) -> list[Messages]:
        return [self.policy.messages(case, with_policy) for case in cases]
