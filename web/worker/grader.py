"""Grading, in a worker that has no numpy and never waits behind a training step."""

import base64
import io
import time
import zipfile
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from policylab.meaning.files import IN_A_KIT
from policylab.replies.exports import CSV_COLUMNS, csv_line, csv_row
from policylab.replies.files import MAX_BYTES, Source, too_large
from policylab.replies.grading import Batch, Graded, Pending
from policylab.replies.records import AmbiguousError
from policylab.replies.training_file import TrainingFile
from policylab.reports.markup import counted, el, join
from policylab.reports.reply import marked, verdict
from policylab.scorer.policy import Policy
from policylab.scorer.policy_file import BUNDLED, load_policy
from policylab.scorer.text import is_blank
from policylab.web.view import results
from policylab.web.view.estimate import estimate
from policylab.web.worker.entry import Answer
from policylab.web.worker.policies import case_of, policy_of
from policylab.web.worker.reading import model_files, read

SLICE_SECONDS = 0.2
SENTENCES_AT_ONCE = 24  # What the reader gets through in about that time.


class Grader:
    def __init__(self) -> None:
        self._sources: list[Source] = []
        self._graded: list[Graded] = []

    def grade(
        self, policy: str, text: str, facts: dict[str, str], by_meaning: bool = False
    ) -> Answer:
        """`by_meaning` takes the bundled policy that reads meaning, in place of the page's."""
        if is_blank(text):
            return {"html": {"grade-reward": "–", "grade-result": ""}}
        rules = _by_meaning() if by_meaning else policy_of(policy)
        if by_meaning and facts.get("kind") not in [kind.name for kind in rules.kinds]:
            facts = {}  # They are of some other policy's case.
        (score,) = rules.score_many([text], [case_of(rules, facts)], read=read)
        result = join(marked(score), el("div", verdict(rules, score), class_="verdict"))
        return {"html": {"grade-reward": f"{score.reward:.2f}", "grade-result": result}}

    async def begin(
        self,
        policy: str,
        pasted: str,
        files: list[dict[str, Any]],
        columns: list[str],
        agents: list[str],
    ) -> Answer:
        """Each file has a name, a size, and the blob: address of its bytes in this browser."""
        from policylab.web.worker.browser import download

        sources = [] if is_blank(pasted) else [Source("pasted", lambda: pasted)]
        for file in files:
            data = await download(file["url"]) if file["size"] <= MAX_BYTES else None
            content = partial(_content, file["name"], data)
            sources.append(Source(file["name"], content, incidental="/" in file["name"]))
        self.start(partial(Batch, policy_of(policy), columns, agents), sources)
        return {}

    def start(self, new_batch: partial[Batch], sources: list[Source]) -> None:
        self._new_batch, self._sources = new_batch, sources
        self._batch, self._graded = new_batch(), []
        self._batch.pairs_at_once = SENTENCES_AT_ONCE
        self._work: Iterator[Pending] = self._batch.prepare(sources)
        self._begun: Pending | None = None  # Kept while `read` is waited for.

    def more(self) -> Answer:
        """A slice of the work, so that the page can show progress and offer to cancel."""
        deadline = time.monotonic() + SLICE_SECONDS
        try:
            while begun := self._begun or next(self._work, None):
                self._begun = begun
                self._graded += begun.finish(read(begun.pairs))
                self._begun = None
                if time.monotonic() > deadline:
                    return {"graded": len(self._graded)}
        except ModuleNotFoundError:  # A library for some file is fetched, and we are called again.
            self.start(self._new_batch, self._sources)
            raise
        batch, reading = self._batch, self._batch.reading
        problems = [
            results.question(p.file, p.option, p.question, p.choices)
            if isinstance(p, AmbiguousError)
            else el("p", str(p), class_="notice")
            for p in reading.problems
        ]
        if reading.more_problems:
            problems.append(
                el("p", f"And {reading.more_problems:,} more problems.", class_="notice")
            )
        offer = batch.length_fails_most
        html = {
            "batch-problems": join(problems),
            "batch-summary": results.summary(batch.policy, batch.tally, batch.notes(), offer),
            "training-notes": "",
        }
        return {"graded": len(self._graded), "finished": True, "html": html}

    def rows(self, **asked: Any) -> Answer:
        query = results.Query(**asked)
        rows = [(graded.source, graded.score) for graded in self._graded]
        options = results.check_options(self._batch.tally, query.check)
        return {"html": {"batch-table": results.page_of(rows, query), "filter-check": options}}

    def csv(self) -> Answer:
        # The byte-order mark tells Excel that the file is UTF-8.
        content = "".join(["\ufeff", csv_row(CSV_COLUMNS), *map(csv_line, self._graded)])
        return {"file": content, "size": len(content)}

    def training_file(self, masking: bool) -> Answer:
        training = TrainingFile(masking)
        content = "".join(map(training.line, self._graded))
        notes = join(el("li", note) for note in training.notes())
        return {"file": content, "size": len(content), "html": {"training-notes": notes}}

    def estimate(self, given: dict[str, str]) -> Answer:
        return {"html": {"kit-estimate": estimate(given)}}

    async def kit(self, url: str, policy: str, with_replies: bool, masking: bool) -> Answer:
        from policylab.web.worker.browser import download

        model = model_files() if policy_of(policy).needs_reader else {}
        archive = io.BytesIO(await download(url))
        replies = self.training_file(masking)["file"] if with_replies else ""
        with zipfile.ZipFile(archive, "a", zipfile.ZIP_DEFLATED) as kit:
            kit.writestr("policy.toml", policy)
            for name, data in model.items():
                kit.writestr(f"{IN_A_KIT}/{name}", data, compresslevel=1)
            if replies:
                kit.writestr("training.jsonl", replies)
        count = counted(replies.count("\n"), "reply", "replies")
        extra = f"a training file of {count}" if replies else "no training file"
        holds = f'The kit holds the policy "{policy_of(policy).name}" and {extra}.'
        return {"file": base64.b64encode(archive.getvalue()).decode(), "holds": holds}


@cache
def _by_meaning() -> Policy:
    return load_policy(BUNDLED / "larkfield-meaning.toml")


def _content(name: str, data: bytes | None) -> bytes:
    if data is None:
        raise too_large(name)
    return data
