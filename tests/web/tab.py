"""A lab's page without a browser: it passes events to a session, and keeps what is drawn."""

import json
import re
from functools import cache
from html import unescape
from urllib.parse import parse_qsl

from policylab.engine.settings import SWITCHES, Settings, spell
from policylab.scorer.file.loading import DEFAULT_POLICY, read_policy_text
from policylab.static import DEFAULT_BASE
from policylab.web.site.labs import LabFiles, lab_page
from policylab.web.site.pages import fill
from policylab.web.worker.core.app import Visit
from policylab.web.worker.lesson.session import Session

POLICY = read_policy_text(DEFAULT_POLICY)


@cache
def page_ids(files):
    page = lab_page(files)
    return set(re.findall(r' id="([^"]+)"', fill(page.template, head="", nav="", **page.values)))


class Tab:
    files = LabFiles("larkfield", POLICY, DEFAULT_BASE.read_bytes())

    def __init__(self, address="", stored=None, kept=None, returning=False):
        self.address, self.stored, self.kept = address, dict(stored or {}), dict(kept or {})
        self.cursor = None
        self.drawn, self.columns = {}, []
        visit = Visit(address, self.stored, self.kept)
        self.draw(self.arrive(visit, policy=self.files.policy, returning=returning))

    def arrive(self, visit, **arrival):
        self.session = Session()
        return self.session.arrive(visit, **arrival)

    def reloaded(self):
        """Or gone away from, and come back to."""
        return type(self)(self.address, self.stored, self.kept, returning=True)

    def linked_to(self, address):
        return type(self)(address, self.stored, self.kept)

    def in_a_new_tab(self):
        return type(self)(self.address, self.stored)

    def do(self, event, *given, **named):
        return self.draw(getattr(self.session, event)(*given, **named))

    def draw(self, answer):
        answer = json.loads(json.dumps(answer))
        changes = answer["set"] + [[k, "innerHTML", v] for k, v in answer.get("html", {}).items()]
        for name, prop, value in changes:
            assert name in page_ids(self.files) or any(
                f'id="{name}"' in str(each) for each in self.drawn.values()
            ), name
            self.drawn[name, prop] = value
        if "steps" in answer:
            self.columns = []
        self.columns += answer.get("columns", [])
        self.cursor = answer.get("cursor", self.cursor)
        self.stored |= answer.get("stored", {})
        self.kept |= answer.get("kept", {})
        self.address = answer.get("address", self.address)
        self.busy = answer["busy"]
        return answer

    def work(self, pieces=10_000):
        while self.busy and pieces:
            pieces -= 1
            self.do("advance")
        return self

    def type(self, policy):
        return self.do("edit", "type", text=policy)

    def save(self):
        return self.do("save")["file"].encode()

    def open(self, data, sure=True):
        return self.do("read_project", "mine.json", len(data), data, sure)

    def __getitem__(self, name):
        """An element's markup or text, or one property of it."""
        if isinstance(name, tuple):
            return self.drawn[name]
        return self.drawn.get((name, "innerHTML"), self.drawn.get((name, "textContent")))

    def text(self, name):
        return unescape(re.sub("<[^>]+>", "", self[name]))

    def switches(self):
        """What the controls show, in the words of a link."""
        shown = {
            name: spell(self[f"switch-{name}", "checked" if type(s.default) is bool else "value"])
            for name, s in SWITCHES.items()
        }
        checks = re.findall(r'id="(switch-check-\d+)" name="([^"]+)"', self["check-switches"])
        return shown | {name: "off" for id_, name in checks if not self[id_, "checked"]}


def switches_in(link):
    named = {k: v for k, v in parse_qsl(link) if k not in ("experiment", "policy")}
    return {name: spell(getattr(Settings(), name)) for name in SWITCHES} | named
