"""The workbench without a browser. It sends the events that the page's own markup declares, through
the worker's real entry, and keeps what is drawn and stored."""

import asyncio
import json
import re
import sys
from contextlib import contextmanager
from functools import cache, lru_cache
from types import SimpleNamespace
from unittest.mock import patch

from bs4 import BeautifulSoup

from policylab.scorer.language.patterns import stopping_slow_patterns
from policylab.web.site.archives import zipped
from policylab.web.site.pages import fill
from policylab.web.site.workbench import sample_files, workbench_pages
from policylab.web.worker import core
from policylab.web.worker.core import entry
from policylab.web.worker.workbench.session import Session

BLOBS = {"kit.zip": zipped({"README.md": b""})}


async def _download(url):
    return BLOBS[url]


async def _install(missing):
    raise missing


HOST = SimpleNamespace(
    download=_download, install=_install, stopping_slow_patterns=stopping_slow_patterns
)


@contextmanager
def _hosted():
    """In place of the one module that needs Pyodide."""
    sys.modules[name := f"{core.__name__}.browser"] = HOST
    try:
        yield
    finally:
        del sys.modules[name]


def blob(data):
    BLOBS[url := f"blob:{len(BLOBS)}"] = data.encode() if isinstance(data, str) else data
    return url


def described(files):
    urls = {name: blob(data) for name, data in files.items()}
    return [{"name": name, "size": len(BLOBS[url]), "url": url} for name, url in urls.items()]


@lru_cache(maxsize=64)
def parsed(markup):
    return BeautifulSoup(markup, "html.parser")


@cache
def template(place):
    (page,) = (each for each in workbench_pages() if each.values["place"] == place)
    return parsed(fill(page.template, head="", nav="", **page.values))


class Browser:
    """What all tabs share: local storage, and the files in IndexedDB."""

    def __init__(self, stored=None, shelf=None):
        self.stored, self.shelf, self.tabs = dict(stored or {}), dict(shelf or {}), []

    def open(self, place="workbench", kept=None, pieces=10_000):
        self.tabs.append(tab := Tab(self, place, kept or {}))
        return tab.work(pieces)


class Tab:
    """Unless `patient` is switched off, each action is followed by all the work that it makes due."""

    def __init__(self, browser, place, kept):
        self.browser, self.place, self.kept = browser, place, dict(kept)
        self.session, self.drawn, self.answer, self.patient = Session(), {}, {}, True
        self.files, self.focus, self.stop = {}, [], ""
        storage = blob(json.dumps({"stored": browser.stored, "kept": kept}))
        policy = template(place).find(id="policy-text").string
        answer = self._call("open", address="", storage=storage, place=place, policy=policy, app="")
        assert answer["unshelve"]
        month = {"Invented sample month.csv": sample_files()["sample.csv"]}
        self._call("unshelve", files=described(month if place == "sample" else browser.shelf))

    def reloaded(self, pieces=10_000):
        self.browser.tabs.remove(self)
        return self.browser.open(self.place, self.kept, pieces)

    def work(self, pieces=10_000):
        while self.answer["busy"] and pieces:
            pieces -= 1
            self._call("advance")
        return self

    def tell(self, event, **arguments):
        if "." in event:
            event, arguments["action"] = event.split(".")
        while "waiting" in (answer := self._call(event, **arguments)):
            pass
        if "ask" in answer:
            return self.tell(event, sure=True, **arguments)
        return self.work() if self.patient else self

    def _call(self, event, **arguments):
        assert not arguments.keys() & {"role", "method", "about", "once"}  # The page's own names.
        request = json.dumps({"role": "", "method": event, "arguments": arguments})
        with patch.object(entry, "role", lambda _: self.session), _hosted():
            self.answer = answer = json.loads(asyncio.run(entry.call(request)))
        assert not answer.keys() & {"crash", "error", "address"}, answer.get("crash", answer)
        self._apply(answer)
        return answer

    def _apply(self, answer):
        for name, prop, value in answer["set"]:
            if name in _ids(self.place):
                self.drawn[name, "innerHTML" if prop == "patch" else prop] = value
            else:
                self._patch_within_a_part(name, value)
        self.kept |= answer.get("kept", {})
        self.focus, self.stop = answer.get("focus", self.focus), answer.get("stop", self.stop)
        if "file" in answer:
            self.files[answer["name"]] = answer["file"]
        if "shelve" in answer:
            self.browser.shelf = {f["name"]: BLOBS[f["url"]] for f in json.loads(answer["shelve"])}
        for key, text in answer.get("stored", {}).items():
            if self.browser.stored.get(key) != text:
                self.browser.stored[key] = text
                for other in self.browser.tabs:
                    if other is not self and other.place == self.place:
                        other.tell("stored_elsewhere", key=key, text=text)

    def _patch_within_a_part(self, name, markup):
        (part,) = (key for key, each in self.drawn.items() if f'id="{name}"' in str(each))
        whole = self.drawn[part]
        inside = re.search(f'<(\\w+)[^>]* id="{name}"[^>]*>', whole)
        depth, tags = 1, re.compile(f"<(/?){inside[1]}[ >]").finditer(whole, inside.end())
        end = next(tag for tag in tags if not (depth := depth + (-1 if tag[1] else 1)))
        self.drawn[part] = whole[: inside.end()] + markup + whole[end.start() :]

    # Looking.

    def __getitem__(self, place):
        """A property of an element, as in tab["graded", "hidden"]."""
        return self.drawn[place]

    def part(self, name):
        return parsed(self.drawn[name, "innerHTML"])

    def text(self, name):
        if (name, "textContent") in self.drawn:
            return self.drawn[name, "textContent"]
        return (
            self.part(name) if (name, "innerHTML") in self.drawn else self.find(name)
        ).get_text()

    def find(self, name):
        drawn = (v for (_, prop), v in self.drawn.items() if prop == "innerHTML")
        pages = [*(parsed(each) for each in drawn if f'id="{name}"' in each), template(self.place)]
        return pages[0].find(id=name)

    def labelled(self, part, label):
        found = next(it for it in self.part(part)("label") if it.get_text().startswith(label))
        return self.find(found["for"]) if found.get("for") else found.find(id=True)

    def chosen(self, name):
        return self.find(name).find("option", selected=True).get_text()

    def cards(self):
        return self.part("replies").select(".card")

    def on_show(self):
        return [card.select_one(".reply").get_text() for card in self.cards()]

    # Doing.

    def click(self, button):
        button = self.find(button) if isinstance(button, str) else button
        if button.get("data-mark"):
            return self.tell("mark", **json.loads(button["data-mark"]))
        return self.tell(button["data-click"], **json.loads(button.get("data-with", "{}")))

    def press(self, part, words):
        holder = self.part(part) if isinstance(part, str) else part
        return self.click(next(it for it in holder("button") if words in it.get_text()))

    def enter(self, control, text):
        """In a chooser, `text` is what the option says."""
        control = self.find(control) if isinstance(control, str) else control
        if control.name == "select":
            option = next(it for it in control("option") if it.get_text() == text)
            text = option.get("value", text)
        about = json.loads(control.get("data-with", "{}"))
        return self.tell(
            self._event_of(control), name=control.get("name", control["id"]), text=text, **about
        )

    def choose(self, files, chooser="batch-files"):
        return self.tell(self.find(chooser)["data-change"], files=described(files))

    def with_policy(self, text):
        return self.choose({"p.toml": text}, "policy-open")

    def _event_of(self, control):
        for holder in (control, *control.parents):
            if event := holder.get("data-change") or holder.get("data-input"):
                return event
        part = next(n for (n, _), v in self.drawn.items() if f'id="{control["id"]}"' in str(v))
        return template(self.place).find(id=part)["data-change"]


@cache
def _ids(place):
    return {each["id"] for each in template(place)(id=True)}
