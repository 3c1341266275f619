"""What is downloaded: a review's report, tables and training file, and the kit."""

import base64
import io
import time
import zipfile
from collections.abc import Callable
from typing import Any

from policylab.meaning.files import IN_A_KIT
from policylab.reports.markup import counted, el, join
from policylab.web.worker.entry import Answer, role
from policylab.web.worker.policies import policy_of
from policylab.web.worker.reading import model_files

SLICE_SECONDS = 0.5


class Packer:
    """`job` numbers a download. `masking` has the page's `masking`, `names` and text of `keep`."""

    def __init__(self) -> None:
        self._job = -1

    def report(self, job: int, masking: dict[str, Any]) -> Answer:
        from policylab.replies.review.report import report

        review, batch, period = role("reviewer").whole()
        return {"file": report(review, batch, period, _kept(masking))}

    def table(self, job: int, masking: dict[str, Any]) -> Answer:
        from policylab.replies.exports import CSV_COLUMNS, csv_line, csv_row

        # The byte-order mark tells Excel that the file is UTF-8.
        return self._lines(job, lambda: csv_line, "\ufeff" + csv_row(CSV_COLUMNS))

    def lines(self, job: int, masking: dict[str, Any]) -> Answer:
        from policylab.replies.exports import json_line

        return self._lines(job, lambda: json_line)

    def training_file(self, job: int, masking: dict[str, Any]) -> Answer:
        from policylab.replies.training_file import TrainingFile

        def begin() -> Callable[[Any], str]:
            self._training = TrainingFile(masking["masking"], masking["names"], _kept(masking))
            return self._training.line

        if "waiting" in (answer := self._lines(job, begin)):
            return answer
        notes = join(el("li", note) for note in self._training.notes())
        return answer | {"html": {"training-notes": notes}, "empty": not self._training.written}

    async def kit(self, url: str, policy: str, with_replies: bool = False) -> Answer:
        """`with_replies` adds the training file that was made last."""
        from policylab.web.worker.browser import download

        model = model_files() if policy_of(policy).needs_reader else {}
        archive, extra = io.BytesIO(await download(url)), "no training file"
        with zipfile.ZipFile(archive, "a", zipfile.ZIP_DEFLATED) as kit:
            kit.writestr("policy.toml", policy)
            for name, data in model.items():
                kit.writestr(f"{IN_A_KIT}/{name}", data, compresslevel=1)
            if with_replies and (written := self._training.written):
                kit.writestr("training.jsonl", "".join(self._written))
                how = "masked" if self._training.masking else "with nothing masked"
                extra = f"a training file of {counted(written, 'reply', 'replies')}, {how}"
        holds = f'The kit holds the policy "{policy_of(policy).name}" and {extra}.'
        return {"file": base64.b64encode(archive.getvalue()).decode(), "holds": holds}

    def _lines(self, job: int, begin: Callable[[], Callable[[Any], str]], head: str = "") -> Answer:
        """A line for each reply, a slice at a time. The same `job` goes on where it stopped."""
        replies = role("reviewer").whole()[0].replies
        if job != self._job:
            self._job, self._line, self._written = job, begin(), [head]
        deadline = time.monotonic() + SLICE_SECONDS
        while (done := len(self._written) - 1) < len(replies):
            if time.monotonic() > deadline:
                return {"waiting": "Writing…", "share": done / len(replies)}
            self._written.append(self._line(replies[done].graded))
        return {"file": "".join(self._written)}


def _kept(masking: dict[str, Any]) -> list[str]:
    return [each.strip() for each in masking["keep"].split(",") if each.strip()]
