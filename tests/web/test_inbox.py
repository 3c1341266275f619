"""The inbox lesson without a browser. `inbox_1/` holds what earlier releases saved and kept, and how they routed."""

import json
import re
from html import escape, unescape
from pathlib import Path
from random import Random

import pytest

from policylab.experiment.project import write_project
from policylab.routing.vocabulary import ROUTES
from policylab.web.site.inbox import inbox_page
from policylab.web.site.pages import fill
from policylab.web.worker.core.app import Visit
from policylab.web.worker.core.screen import HTML, TEXT
from policylab.web.worker.inbox.session import STORED, Session
from policylab.web.worker.inbox.state import ORIGINAL

RELEASED = Path(__file__).with_name("inbox_1")
MAY, MAY_NOT = "may be activated", "may not be activated"
EMPTY, BROKEN = "format = 1", 'format = 1\n[[route]]\nname = "Biling"'


class Tab:
    """Does with an answer what web/page/shared/session.py does."""

    def __init__(self, kept=""):
        self.session, self.kept, self.drawn, self.asked, self.agrees = Session(), kept, {}, [], True
        self.take(self.session.arrive(Visit(stored={STORED: kept})))

    def take(self, answer):
        self.drawn |= {(name, prop): value for name, prop, value in answer["set"]}
        self.kept, self.answer = answer.get("stored", {}).get(STORED, self.kept), answer

    def do(self, event, typed=None, **arguments):
        for control, text in (typed or {}).items():
            self.type(control, text)
        if event == "train":
            arguments = json.loads(self.drawn["train", "data-with"])
        self.take(getattr(self.session, event)(**arguments))
        while self.answer["busy"]:
            self.take(self.session.advance())
        if "ask" in self.answer:
            self.asked.append(self.answer["ask"])
            if self.agrees:
                self.do(event, sure=True, **arguments)
        return self

    def type(self, control, text):
        return self.do("enter", name=control, text=text)

    def use(self, vocabulary):
        return self.do("use_vocabulary", {"vocabulary": vocabulary})

    def play(self, stage="run"):
        return self.do("move", stage=stage, who="scorer", whole=True)[f"{stage}-next"]

    def save(self):
        return self.do("save").answer.pop("file")

    def open(self, text):
        return self.do("read_project", name="mine.json", size=len(text), data=text.encode())

    def can(self, button):
        return not any(self.drawn.get((button, prop)) for prop in ("disabled", "hidden"))

    @property
    def html(self):
        texts = {n: escape(v) for (n, prop), v in self.drawn.items() if prop == TEXT}
        return texts | {name: value for (name, prop), value in self.drawn.items() if prop == HTML}

    @property
    def values(self):
        ticked = {"retrain": "on" if self.drawn["retrain", "checked"] else "off"}
        return ticked | {name: v for (name, prop), v in self.drawn.items() if prop == "value"}

    def screen(self):
        """All but what is said of the file."""
        return self.drawn | {("project-status", HTML): None}

    def __getitem__(self, name):
        return unescape(re.sub("<[^>]+>", "", self.html[name]))


@pytest.fixture
def tab():
    return Tab()


def test_training_turns_a_poor_round_into_a_good_one(tab):
    assert "2 of 8 messages went to the right place, for a score of 2 in 14" in tab.play("setup")
    assert "Train a candidate, activate it" in tab["setup-next"]
    assert "untrained" in tab.do("train")["in-use"]
    assert "your weights" in tab.do("activate")["in-use"]
    assert re.search("6 of 8 messages .* Untrained weights get 2.*matched no word", tab.play())
    assert re.search("2 of 8 .* have changed since", tab["setup-next"])
    assert "Train a candidate" not in tab["setup-next"]


def test_no_round_is_played_by_two_routers(tab):
    tab.do("move", stage="run", who="scorer").do("move", stage="setup", who="hand", route="Sales")
    tab.do("use_weights", whose="shipped")
    assert ("message 1 of" in tab["run-next"], "message 2 of" in tab["setup-next"]) == (True, True)


def test_the_page_as_served_has_every_part_and_the_controls_of_a_fresh_state(tab):
    page = inbox_page()
    served = unescape(fill(page.template, head="", nav="", **page.values))
    assert [name for name, _ in tab.drawn if f'id="{name}"' not in served] == []
    assert all(f">{tab.values[box]}</textarea>" in served for box in ("goals", "vocabulary"))
    assert all(
        hasattr(Session, name)
        for name in re.findall(r'data-(?:click|input|change)="(\w+)"', served)
    )
    assert "prioritize" not in served


def test_the_verdict_follows_the_goals_and_ends_with_the_candidate(tab):
    def verdicts():
        said = " ".join(map(tab.__getitem__, tab.html))
        assert "pass the gate" not in said
        return MAY in said, MAY_NOT in said, "Activate it" in said, tab.can("activate")

    tab.do("train", {"goals": "success at least 100%"})
    assert verdicts() == (False, True, False, False)
    assert "success at least 100%" in tab.do("activate")["activate-note"]
    tab.type("goals", "success 95%")
    assert verdicts() == (False, False, False, False)
    assert ("which way" in tab["gate"], tab["activate-note"], tab.can("train")) == (True, "", False)
    assert "untrained" in tab.do("activate")["in-use"]
    tab.type("goals", "no wrong team; prioritize efficiency")
    assert verdicts() == (True, False, True, True)
    tab.do("activate").do("activate")
    assert verdicts() == (False, False, False, False)
    assert (tab["activate-note"], tab["attempts"].endswith("You activated it.")) == ("", True)


def test_retraining_keeps_to_two_attempts_a_round_and_more_are_offered_on_the_spot(tab):
    tab.type("goals", "success at least 100%").type("retrain", "on").play()
    assert (tab["attempts"].count("Attempt"), tab.can("train")) == (2, False)
    assert tab.can("train-more")
    assert "2 attempts" in tab.do("train")["train-status"]
    tab.do("allow_attempts").do("train", {"goals": "success at least 80%"})
    assert (tab["attempts"].count("Attempt"), tab.can("activate")) == (3, True)
    assert "untrained" in tab["in-use"]


def test_weights_fitted_on_no_words_cannot_replace_good_ones(tab):
    tab.do("use_weights", whose="shipped").use(EMPTY).do("train", {"goals": ""})
    assert re.search(
        "no worse than the active weights.*on the original words.*not met", tab["gate"]
    )
    tab.do("activate").do("reset_vocabulary")
    assert (len(tab.asked), "6 of 8" in tab.play()) == (1, True)
    assert "2 of 8" in tab.do("use_weights", whose="untrained").play()


def test_a_fault_in_the_vocabulary_offers_its_line_and_leaves_the_old_words_in_use(tab):
    tab.do("use_weights", whose="shipped").type("vocabulary", BROKEN)
    assert (tab.drawn["vocabulary-goto", "data-line"], tab.can("vocabulary-goto")) == (3, True)
    assert (tab.can("vocabulary-use"), "6 of 8" in tab.play()) == (False, True)


def test_a_word_that_another_list_would_take_is_refused(tab):
    tab.use('format = 1\nneutral = ["zebra"]\n[[route]]\nname = "Sales"\nwords = ["zebra"]')
    assert ("line 5" in tab["vocabulary-note"], tab.can("vocabulary-use")) == (True, False)
    assert tab.session.state.in_use == ORIGINAL


def test_saved_means_what_is_on_screen_even_if_it_cannot_be_read_yet(tab):
    typed = {"vocabulary": BROKEN, "goals": "success 95%", "run-seed": "-1"}
    saved = tab.do("train").do("save", typed).answer["file"]
    assert tab["project-status"] == "Saved inbox-project.json."
    for other in (Tab().open(saved), Tab(tab.kept)):
        assert typed.items() <= other.values.items()
        assert other.screen() == tab.screen()
    assert tab.type("goals", "")["project-status"] == "Not saved to a file."


def test_goals_typed_while_python_loads_win_over_those_kept(tab):
    kept = tab.do("train", {"goals": "score at least 1"}).kept
    later = Tab(kept).type("goals", "score at least 2")
    assert "score at least 2" in later["gate"]


def test_opening_asks_only_before_it_replaces_unsaved_work(tab):
    other = Tab().type("goals", "no wrong team").save()
    assert (Tab().open(other).asked, tab.do("train").do("activate").asked) == ([], [])
    tab = Tab(tab.kept)
    tab.agrees = False
    assert ("your weights" in tab.open(other)["in-use"], len(tab.asked)) == (True, 1)
    tab.save()
    tab = Tab(tab.kept)
    assert ("untrained" in tab.open(other)["in-use"], tab.asked) == (True, [])


@pytest.mark.parametrize("name", ["never-activated", "own-words", "sales-only"])
def test_what_the_first_release_saved_and_kept_opens_whole_and_routes_as_it_did(name):
    text = (RELEASED / f"{name}.json").read_text()
    old, routes = json.loads(text)["content"], json.loads((RELEASED / "routes.json").read_text())
    for tab in (Tab().open(text), Tab(text), Tab(Tab(text).type("run-seed", "2").kept)):
        values = tab.values
        assert values["goals"] == old["goals"]
        assert values["vocabulary"] == (old["vocabulary"] or ORIGINAL)
        assert ("your weights" if old["active"] else "ship with the lesson") in tab["in-use"]
        assert tab["attempts"].count("the gate as it then stood") == len(old["history"])
        for message, route in routes.get(name, {"a quote": "Sales"}).items():
            assert tab.type("own-text", message)["own-route"] == route
        new = json.loads(tab.save())["content"]
        assert new["history"] == [each | {"activated": False} for each in old["history"]]
        assert old["active"] in (None, new["active"])


def test_what_the_second_release_saved_and_kept_in_the_middle_of_a_round_opens_whole():
    saved, kept = ((RELEASED / f"mid-round{name}.json").read_text() for name in ("", "-kept"))
    assert Tab(kept)["project-status"] == "Saved inbox-project.json."
    for tab in (Tab().open(saved), Tab(kept)):
        assert tab.save() == saved
        assert ("Seed 7, message 2 of 8" in tab["run-next"], tab.can("activate")) == (True, True)
        for message, route in json.loads((RELEASED / "routes.json").read_text())[
            "mid-round"
        ].items():
            assert tab.type("own-text", message)["own-route"] == route


def test_two_quick_presses_use_one_attempt(tab):
    """The second was sent before the first was answered, whenever the worker gets to it."""
    for event in ("train", "train", "advance", "train"):
        tab.take(tab.session.train(after=0) if event == "train" else tab.session.advance())
    assert (tab.answer["busy"], tab["attempts"].count("Attempt"), tab.can("train")) == (
        False,
        1,
        True,
    )


def test_another_tabs_work_is_taken_up_and_not_written_back(tab):
    answer = tab.session.stored_elsewhere(STORED, Tab().type("goals", "no reviews").kept)
    tab.take(answer)
    assert (tab.values["goals"], "stored" in answer) == ("no reviews", False)


def test_the_visitors_own_message_is_routed_and_never_stored(tab):
    tab.do("use_weights", whose="shipped").type("own-text", "Zqxwv wants an invoice")
    assert (tab["own-route"], "Zqxwv" in tab.kept + tab.save()) == ("Billing", False)
    assert "20,000 characters" in tab.type("own-context", "a" * 20_001)["own-note"]


def places(value, path=()):
    inside = value.items() if isinstance(value, dict) else ()
    for key, each in enumerate(value[:1]) if isinstance(value, list) else inside:
        yield (*path, key)
        yield from places(each, (*path, key))


def test_a_project_with_any_part_wrong_opens_or_is_refused_and_changes_nothing(tab):
    tab.play("setup")
    saved, refusals = tab.do("train").save(), set()
    before = tab.screen()
    for *path, last in places(json.loads(saved)["content"]):
        for wrong in (None, "<b>", -1, [], {}):
            holder = content = json.loads(saved)["content"]
            for key in path:
                holder = holder[key]
            holder[last] = wrong
            said = tab.open(write_project("inbox", content))["project-status"]
            assert (
                "<b>"
                not in tab.html["attempts"] + tab.html["goals-note"] + tab.html["vocabulary-note"]
            )
            if said.startswith("Opened"):
                tab.open(saved)
            else:
                refusals.add(said)
                assert re.fullmatch(r"mine\.json: .* Nothing was changed\.", said, re.DOTALL)
                assert tab.screen() == before
    assert any("for other features" in said for said in refusals)


def test_a_newer_project_is_refused_as_newer_whatever_it_holds(tab):
    assert (
        "format 2 is newer" in tab.open('{"policylab": "project", "format": 2}')["project-status"]
    )


def test_damaged_storage_is_named_and_the_lesson_goes_on():
    tab = Tab('{"policylab": "proj')
    assert ("What this browser kept" in tab["project-status"], tab.can("train")) == (True, True)


@pytest.mark.parametrize("seed", range(4))
def test_after_any_sequence_the_screen_the_storage_and_the_project_agree(seed):
    random, tab, files = Random(seed), Tab(), [(RELEASED / "own-words.json").read_text()]
    typed = {
        "goals": ["", "success 95%", "success at least 100%", "no wrong team", "score above 5"],
        "vocabulary": [EMPTY, BROKEN, ORIGINAL, f"{ORIGINAL}# Mine.\n"],
        "setup-seed": ["1", "7", ""],
        "retrain": ["on", "off"],
    }
    steps = ["use", "weights", "move", "play", "save", "open", "reload", *["edit", "train"] * 3]
    on_file = tab.screen()
    for _ in range(45):
        before, stage = tab.screen(), random.choice(["setup", "run"])
        step = random.choice(steps + ["activate"] * 8 * tab.can("activate"))
        tab.agrees, tab.asked = random.random() < 0.7, []
        if step == "edit":
            control = random.choice(list(typed))
            tab.type(control, text := random.choice(typed[control]))
            assert tab.values[control] == text
        elif step == "use" and tab.can("vocabulary-use"):
            assert MAY not in tab.do("use_vocabulary")["gate"]
        elif step == "train" and tab.can("train"):
            assert re.search(f"{MAY}|{MAY_NOT}", tab.do("train")["gate"])
        elif step == "activate":
            assert "your weights" in tab.do("activate")["in-use"]
        elif step == "weights":
            tab.do("use_weights", whose=random.choice(["shipped", "untrained"]))
        elif step == "move":
            tab.do("move", stage=stage, who="hand", route=random.choice(ROUTES))
        elif step == "play":
            tab.play(stage)
        elif step == "save":
            files.append(tab.save())
            on_file = tab.screen()
            assert Tab().open(files[-1]).screen() == before
        elif step == "open":
            wanted = Tab().open(file := random.choice(files)).screen()
            tab.open(file)
            assert tab.asked or before in (on_file, wanted, Tab().screen())
            declined = tab.asked and not tab.agrees
            assert tab.screen() == (before if declined else wanted)
            on_file = on_file if declined else wanted
        elif step == "reload":
            tab = Tab(tab.kept)

        reloaded = Tab(tab.kept)
        assert (reloaded.screen(), reloaded["project-status"]) == (
            tab.screen(),
            tab["project-status"],
        )
        assert tab.can("activate") == (MAY in tab["gate"])
        assert not (tab["goals-note"] and "activated" in tab["gate"])
        if tab["project-status"].startswith(("Saved", "Opened")):
            assert tab.screen() == on_file
