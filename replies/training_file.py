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
from policylab.scorer.language.text import Text
from policylab.scorer.prompts import case_prompt

# Some programs end a line at the first three. The rest are halves of characters, left by bad exports.
_LINE_BREAKS, _BROKEN = re.compile("[\x85\u2028\u2029]"), re.compile("[\ud800-\udfff]")


class TrainingFile:
    """With `names`, masking takes in the customers' names. It leaves whatever is in `keep`."""

    def __init__(self, masking: bool = True, names: bool = False, keep: Sequence[str] = ()) -> None:
        self.masking, self.names, self.keep = masking, names, keep
        self.written = self.duplicates = self.failed = self.held_back = 0
        self.masked: Found = Counter()
        self._seen: set[bytes] = set()

    def line(self, graded: Graded) -> str:
        """The reply's line of the file. Empty if it is not fit to learn from, or is there already."""
        if not graded.trainable:
            self.failed += graded.score.compliant is False
            self.held_back += graded.score.compliant is not False
            return ""
        case, reply = graded.case, graded.score.text
        masker = Masker.for_case(case, people=graded.customers, keep=self.keep, names=self.names)
        if self.masking:
            case, reply = masker.case(case), masker.text(reply)
        prompt, reply = (_BROKEN.sub("\ufffd", text) for text in (case_prompt(case), reply))
        key = hashlib.blake2b(
            Text(reply, as_typed=True).lower.strip().encode(), digest_size=12
        ).digest()
        if key in self._seen:
            self.duplicates += 1
            return ""
        self._seen.add(key)
        self.written += 1
        self.masked.update(masker.found)
        messages = [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}]
        line = json.dumps({"messages": messages}, ensure_ascii=False)
        return _LINE_BREAKS.sub(lambda odd: f"\\u{ord(odd[0]):04x}", line) + "\n"

    def notes(self) -> list[str]:
        notes = [
            f"Replies in the training file: {self.written:,}. Not compliant: {self.failed:,}. "
            f"Duplicates dropped: {self.duplicates:,}."
        ]
        if self.held_back:
            notes.append(
                f"Compliant but left out: {self.held_back:,}. A fact was unreadable or missing, or "
                "a sentence was not English."
            )
        if not self.masking:
            return [*notes, "Nothing was masked."]
        unmasked = [] if self.names else ["Customers' names are not masked."]
        return [*notes, *masking_notes(self.masked), *unmasked]


def add_masking_options(parser: argparse.ArgumentParser) -> None:
    how_much = parser.add_mutually_exclusive_group()
    how_much.add_argument("--no-mask", action="store_true", help="keep addresses and numbers")
    how_much.add_argument(
        "--mask-names", action="store_true", help="mask the customers' names that the file gives"
    )
    add_keep(parser)


def add_keep(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keep",
        action="append",
        default=[],
        metavar="TEXT",
        help="your own phone number, address, @domain or @handle, which is not masked",
    )


def training_file_of(options: argparse.Namespace) -> TrainingFile:
    return TrainingFile(not options.no_mask, options.mask_names, options.keep)
