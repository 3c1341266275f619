"""The compliant replies, in the chat format that Tinker's supervised recipe reads."""

import hashlib
import json
import re
from collections import Counter

from policylab.replies.grading import Graded
from policylab.replies.masking import glimpse, mask
from policylab.scorer.prompts import case_prompt
from policylab.scorer.text import Text

# Some programs end a line at the first three. The rest are halves of characters, left by bad exports.
_LINE_BREAKS, _BROKEN = re.compile("[\x85\u2028\u2029]"), re.compile("[\ud800-\udfff]")


class TrainingFile:
    def __init__(self, masking: bool = True) -> None:
        self.masking = masking
        self.written = self.duplicates = self.failed = 0
        self.masked: Counter[tuple[str, str]] = Counter()
        self._seen: set[bytes] = set()

    def line(self, graded: Graded) -> str:
        """The reply's line of the file. Empty if it is not compliant, or is there already."""
        if not graded.score.for_training().compliant:
            self.failed += 1
            return ""
        found: Counter[tuple[str, str]] = Counter()
        texts = [
            _BROKEN.sub("\ufffd", text) for text in (case_prompt(graded.case), graded.score.text)
        ]
        prompt, reply = (mask(text, found) if self.masking else text for text in texts)
        key = hashlib.blake2b(
            Text(reply, as_typed=True).lower.strip().encode(), digest_size=12
        ).digest()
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
            f"Duplicates dropped: {self.duplicates:,}."
        ]
        for kind in ("email", "phone", "card"):
            if values := {value: n for (each, value), n in self.masked.items() if each == kind}:
                shown = ", ".join(glimpse(kind, value) for value in list(values)[:10])
                more = f" and {len(values) - 10:,} more" if len(values) > 10 else ""
                notes.append(f"Masked as [{kind}] ({sum(values.values()):,}): {shown}{more}.")
        if not self.masking:
            return [*notes, "Nothing was masked."]
        return [*notes, "Names and street addresses are not masked."]
