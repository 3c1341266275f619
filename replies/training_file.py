"""The compliant replies, in the chat format that Tinker's supervised recipe reads."""

import argparse
import hashlib
import json
import re
from collections import Counter
from collections.abc import Sequence

from policylab.replies.grading import Graded
from policylab.replies.masking.masker import Found, Masker
from policylab.replies.masking.notes import masking_notes
from policylab.reports.coverage import gaps
from policylab.scorer.conversation import AGENT, CUSTOMER, Conversation, Turn
from policylab.scorer.language.text import Text
from policylab.scorer.policy import Policy
from policylab.scorer.score import DODGED, EMPTY, NOT_ENGLISH
from policylab.scorer.tally import Tally

# Some programs end a line at the first three. The rest are halves of characters, left by bad exports.
_LINE_BREAKS, _BROKEN = re.compile("[\x85\u2028\u2029]"), re.compile("[\ud800-\udfff]")


_WHY_NOT = {
    EMPTY: "they are empty",
    DODGED: "their case calls for a decision, and they state none",
    NOT_ENGLISH: "some of their sentences are not English",
}


class TrainingFile:
    """Without `names`, masking leaves people's names. It leaves whatever is in `keep`."""

    def __init__(
        self, policy: Policy, masking: bool = True, names: bool = True, keep: Sequence[str] = ()
    ) -> None:
        self.policy = policy
        self.masking, self.names, self.keep = masking, names, keep
        self.written = self.duplicates = self.failed = self.held_back = 0
        self.masked = Found()
        self._unchecked, self._unfit = Tally(self.policy), Counter[str]()
        self._seen: set[bytes] = set()
        self._last: tuple[Sequence[Turn], Masker] | None = None

    def line(self, graded: Graded) -> str:
        """The reply's line of the file. Empty if it is not fit to learn from, or is there already."""
        if not graded.trainable:
            self._leave_out(graded)
            return ""
        case, reply, found = graded.case, graded.score.text, Found()
        if self.masking:
            masker = self._masker_of(graded)
            masker.found = found
            case, reply = masker.case(case), masker.text(reply)
        prompt = self.policy.messages(case)[-1]["content"]
        prompt, reply = (_BROKEN.sub("\ufffd", text) for text in (prompt, reply))
        words = Text(reply, as_typed=True).lower.strip()
        key = hashlib.blake2b(words.encode(), digest_size=12).digest()
        if key in self._seen:
            self.duplicates += 1
            return ""
        self._seen.add(key)
        self.written += 1
        self.masked.update(found)
        messages = [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}]
        line = json.dumps({"messages": messages}, ensure_ascii=False)
        return _LINE_BREAKS.sub(lambda odd: f"\\u{ord(odd[0]):04x}", line) + "\n"

    def notes(self) -> list[str]:
        notes = [
            f"Replies in the training file: {self.written:,}. Not compliant: {self.failed:,}. "
            f"Duplicates dropped: {self.duplicates:,}.",
            *self._unchecked_notes(),
            *(f"Left out, since {why}: {count:,}." for why, count in self._unfit.items()),
        ]
        if not self.masking:
            return [*notes, "Nothing was masked."]
        unmasked = [] if self.names else ["Customers' names are not masked."]
        return [*notes, *masking_notes(self.masked), *unmasked] if self.written else notes

    def _masker_of(self, graded: Graded) -> Masker:
        """The replies of a conversation come together, and share one."""
        if not (self._last and graded.turns and self._last[0] is graded.turns):
            masker = Masker.for_conversation(conversation_of(graded), self.keep, self.names)
            self._last = graded.turns, masker
        return self._last[1]

    def _leave_out(self, graded: Graded) -> None:
        score = graded.score
        if score.compliant is False:
            self.failed += 1
            return
        self.held_back += 1
        if not graded.sound:
            self._unfit["one of their facts could not be read"] += 1
        elif score.compliant is None and score.words:
            self._unchecked.add(score)
        else:
            self._unfit[_WHY_NOT[score.for_training().failed[-1].check]] += 1

    def _unchecked_notes(self) -> list[str]:
        if not (count := self._unchecked.n):
            return []
        if not (causes := dict.fromkeys(gap.cause for gap in gaps(self._unchecked))):
            return [
                f"Left out, since no check ran on them: {count:,}. Give the policy a rule that a "
                "program can check, or mark these replies in the workbench."
            ]
        return [
            f"Left out, since they could not be fully checked: {count:,} ({'; '.join(causes)}). "
            "To let them in, supply what is missing, or skip the checks that could not run."
        ]


def conversation_of(graded: Graded) -> Conversation:
    """All that can name the people around a reply."""
    turns = graded.turns or [Turn(CUSTOMER, graded.case.message), Turn(AGENT, graded.score.text)]
    return Conversation(turns, graded.case.facts, graded.conversation, graded.customers)


def add_masking_options(parser: argparse.ArgumentParser) -> None:
    how_much = parser.add_mutually_exclusive_group()
    how_much.add_argument("--no-mask", action="store_true", help="mask nothing")
    how_much.add_argument("--keep-names", action="store_true", help="mask all but people's names")
    how_much.add_argument("--mask-names", action="store_true", help="mask names too (the default)")
    add_keep(parser)


def add_keep(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keep",
        action="append",
        default=[],
        metavar="TEXT",
        help="your own phone number, email or street address, @domain, @handle or name, which is not masked",
    )


def training_file_of(options: argparse.Namespace, policy: Policy) -> TrainingFile:
    return TrainingFile(policy, not options.no_mask, not options.keep_names, options.keep)
