"""The workbench's files: their bytes, how each is read, and the user's changes to that.

The page holds the list of files and the mapping's text, so a worker that is started again loses nothing.
"""

import time
from functools import partial
from typing import Any

from policylab.replies.files import MAX_BYTES, Source, too_large, with_mails_together
from policylab.replies.layouts import Layout, layouts_of
from policylab.replies.mapping import Mapping, parse_mapping
from policylab.replies.texts import decode
from policylab.scorer.conversation import AGENT
from policylab.scorer.language.text import is_blank
from policylab.web.view.layouts import Found, files_view, people_view
from policylab.web.worker.entry import Answer
from policylab.web.worker.policies import policy_of

SLICE_SECONDS = 0.3
PASTED = "pasted"


class Intake:
    def __init__(self) -> None:
        self._data: dict[str, bytes | None] = {}
        self._asked: object = None
        self._given: object = None
        self._grouped: dict[Source, list[int]] = {}  # With the places of its files.
        self._layouts: dict[str, list[Layout]] = {}
        self._found: list[Found] = []

    async def sources(self, files: list[dict[str, Any]], pasted: str) -> dict[int, Source]:
        """Each file has a name, a size, and the blob: address of its bytes in this browser."""
        from policylab.web.worker.browser import download

        self._data = {f["url"]: self._data[f["url"]] for f in files if f["url"] in self._data}
        sources = {} if is_blank(pasted) else {-1: Source(PASTED, lambda: pasted)}
        for at, file in enumerate(files):
            name, url = file["name"], file["url"]
            if url not in self._data:
                self._data[url] = await download(url) if file["size"] <= MAX_BYTES else None
            sources[at] = Source(name, partial(_content, name, self._data[url]), "/" in name)
        return sources

    async def look(
        self, policy: str, files: list[dict[str, Any]], pasted: str, mapping: str
    ) -> Answer:
        sources, facts = await self.sources(files, pasted), policy_of(policy).facts
        chosen, deadline = mapping_of(mapping), time.monotonic() + SLICE_SECONDS
        if (asked := (facts.types, pasted, mapping)) != self._asked:
            self._asked, self._layouts = asked, {}
        if (files, pasted) != self._given:
            places = {source: at for at, source in sources.items()}
            self._given, self._grouped = (
                (files, pasted),
                {
                    source: [places[each] for each in source.mails or [source]]
                    for source in with_mails_together(places)
                },
            )
        found = []
        for done, (source, own) in enumerate(self._grouped.items()):
            key = " ".join(files[at]["url"] if at >= 0 else PASTED for at in own)
            if key not in self._layouts:
                if time.monotonic() > deadline:
                    return {"waiting": "Reading the files…", "share": done / len(sources)}
                self._layouts[key] = layouts_of(source, facts, chosen)
            found += [Found(own, layout) for layout in self._layouts[key]]
        self._found, layouts = found, [layout for _, layout in found]
        return {
            "html": {"layouts": files_view(found), "people": people_view(found, chosen)},
            "questions": sum(bool(each.question) for each in layouts),
            "replies": sum(s.turns for each in layouts for s in each.speakers if s.role == AGENT),
            "readable": sum(not (each.question or each.problem) for each in layouts),
        }

    def choose(self, mapping: str, choice: dict[str, Any], value: str, names: list[str]) -> Answer:
        """`choice` is a control's own, from `look`. For people, `names` are all that are ticked."""
        chosen = mapping_of(mapping)
        if "role" in choice:
            layout = self._found[choice["layout"]].layout
            chosen = chosen.with_column(layout, choice["role"], value or None)
        elif "dates" in choice:
            chosen = chosen.with_day_first({"day": True, "month": False}.get(value))
        elif choice["people"] == "team":
            chosen = chosen.with_speakers(names)
        else:
            speakers = (each for _, layout in self._found for each in layout.speakers)
            offered = [each.name for each in speakers if each.role == AGENT and each.named]
            chosen = chosen.with_ticks(offered, names)
        return {"mapping": chosen.as_text()}

    async def open(self, name: str, url: str) -> Answer:
        from policylab.web.worker.browser import download

        return {"mapping": parse_mapping(decode(await download(url), name), name).as_text()}

    def save(self, mapping: str) -> Answer:
        """With the columns that were recognised unasked, so that the file says all of it."""
        chosen = mapping_of(mapping)
        for _, layout in self._found:
            for role, heading in layout.columns.items():
                chosen = chosen.with_column(layout, role, heading) if heading else chosen
        return {"file": chosen.as_text()}


def mapping_of(text: str) -> Mapping:
    return parse_mapping(text, "The mapping") if text else Mapping()


def _content(name: str, data: bytes | None) -> bytes:
    if data is None:
        raise too_large(name)
    return data
