"""The replies that were brought: the files' bytes, how each is read, and the user's changes to that."""

import time
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from policylab.replies.files import MAX_BYTES, Source, too_large, with_mails_together
from policylab.replies.layouts import Layout, layouts_of
from policylab.replies.mapping import Mapping
from policylab.scorer.conversation import AGENT
from policylab.scorer.facts import FactBook
from policylab.scorer.language.text import is_blank
from policylab.web.view.workbench.layouts import People, people_of

SLICE_SECONDS = 0.3


class File(NamedTuple):
    """`url` is the blob: address of its bytes in this browser. One that is too large has no `data`."""

    name: str
    url: str
    data: bytes | None

    def content(self) -> bytes:
        if self.data is None:
            raise too_large(self.name)
        return self.data


async def fetched(described: dict[str, Any]) -> File:
    from policylab.web.worker.core.browser import download

    data = await download(described["url"]) if described["size"] <= MAX_BYTES else None
    return File(described["name"], described["url"], data)


class Intake:
    """`layouts` are from the last survey, which `is_surveyed` says is still true."""

    def __init__(self, pasted: str, mapping: Mapping) -> None:
        self.mapping, self.files, self.pasted = mapping, tuple[File, ...](), pasted
        self.layouts: list[Layout] = []
        self._owners: list[Source] = []  # Of each layout.
        self._known: dict[Source, list[Layout]] = {}
        self._known_for: object = None
        self._surveyed: object = None
        self._of_files: dict[File, Source] = {}
        self.hold((), pasted)

    def hold(self, files: Sequence[File], pasted: str) -> None:
        """In the order that the commands take a folder in, so that both write the same files."""
        self.files = tuple(sorted(files, key=lambda file: file.name.split("/")))
        self.pasted, earlier = pasted, self._of_files
        self._of_files = {
            file: earlier.get(file) or Source(file.name, file.content, "/" in file.name)
            for file in self.files
        }
        own = [] if is_blank(pasted) else [Source("pasted", lambda: pasted)]
        self.sources = [*own, *self._of_files.values()]
        self._grouped: list[Source] | None = None

    def add(self, new: Sequence[File]) -> None:
        """The same file twice is there once. Another of the same name gets a number."""
        by_name = {file.name: file for file in self.files}
        for file in new:
            path, name, number = PurePosixPath(file.name), file.name, 1
            while name in by_name and by_name[name].data != file.data:
                number += 1
                name = str(path.with_stem(f"{path.stem} ({number})"))
            by_name.setdefault(name, file._replace(name=name))
        self.hold(list(by_name.values()), self.pasted)

    def remove(self, layout: int) -> None:
        gone = set(self._owners[layout].mails or [self._owners[layout]])
        files = [file for file, source in self._of_files.items() if source not in gone]
        was_pasted = len(files) == len(self.files) and self.sources[0] in gone
        self.hold(files, "" if was_pasted else self.pasted)

    def is_surveyed(self, facts: FactBook) -> bool:
        return self._surveyed == (facts.types, self.mapping, self.sources)

    def survey(self, facts: FactBook) -> None:
        """Looks at some more of the files."""
        if self._known_for != (facts.types, self.mapping):
            self._known_for, self._known = (facts.types, self.mapping), {}
        self._grouped = self._grouped or with_mails_together(self.sources)
        deadline = time.monotonic() + SLICE_SECONDS
        for source in (each for each in self._grouped if each not in self._known):
            self._known[source] = layouts_of(source, facts, self.mapping)
            if time.monotonic() > deadline:
                return
        self._known = {source: self._known[source] for source in self._grouped}
        self._owners = [source for source, own in self._known.items() for _ in own]
        self.layouts = [layout for own in self._known.values() for layout in own]
        self._surveyed = facts.types, self.mapping, self.sources

    @property
    def progress(self) -> float:
        return min(len(self._known) / max(len(self.sources), 1), 1)

    @property
    def obstacle(self) -> str:
        """Why nothing can be graded yet."""
        if any(layout.question for layout in self.layouts):
            return "Answer the question above first."
        if any(layout.asks_encoding for layout in self.layouts):
            return "Choose the encoding above first, or remove that file."
        if all(layout.problem for layout in self.layouts):
            return "There is nothing here that can be graded."
        return ""

    @property
    def replies(self) -> int:
        return sum(s.turns for each in self.layouts for s in each.speakers if s.role == AGENT)

    @property
    def people(self) -> People:
        return people_of(self.layouts, self.mapping)

    def whole_mapping(self) -> Mapping:
        """With the columns that were recognised unasked, so that its file says all of it."""
        mapping = self.mapping
        for layout in self.layouts:
            for role, heading in layout.columns.items():
                mapping = mapping.with_column(layout, role, heading) if heading else mapping
        return mapping
