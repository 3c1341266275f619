"""Meanings on the form: the list to choose from, and how far each can be trusted."""

import json
import re
import shlex
from functools import cache, lru_cache
from pathlib import Path

from policylab.reports.markup import Html, el, join
from policylab.scorer.meanings import Meaning, catalogue
from policylab.web.view.editor.fields import OF_A_MEANING

MEASURED = Path(__file__).parents[3] / "static" / "catalogue.json"


@cache
def accuracy() -> dict[str, str]:
    """Of each ready meaning that has been measured."""
    found = json.loads(MEASURED.read_bytes())["meanings"] if MEASURED.exists() else {}
    return {
        name: "caught {} of {}, wrongly flagged {} of {}".format(*it["caught"], *it["flagged"])
        for name, it in found.items()
    }


def options(own: tuple[Meaning, ...], speaker: str, chosen: str) -> Html:
    """Several meanings in one check, which only the file's text can give it, stay one choice."""
    listed, present = _listed(own, speaker), el("option", value=chosen).removesuffix("></option>")
    if present in listed:
        return Html(listed.replace(present, f"{present} selected", 1))
    several = " or ".join(each.means for each in _named(own, chosen))
    return join(el("option", several or chosen, value=chosen, selected=True), listed)


def described(own: tuple[Meaning, ...], chosen: str) -> str:
    """In full, since a narrow list cuts its choices short."""
    return " ".join(
        f"A sentence that {each.means}. {_record_of(each)}".strip() for each in _named(own, chosen)
    )


def sentences_of(meaning: Meaning) -> str:
    does, does_not = len(meaning.does), len(meaning.does_not)
    return f"Your own, from sentences that do it ({does:,}) and that do not ({does_not:,})."


def unfitted_in_words(meaning: Meaning, why: str) -> str:
    """`why` is lint's, which names the lists by their keys in the file."""
    why = re.sub(r"`(does\w*)`", lambda key: f"“{OF_A_MEANING[key[1]].label.split(',')[0]}”", why)
    return f"The meaning “{meaning.means}”: {why}"


def _record_of(meaning: Meaning) -> str:
    if meaning.is_own:
        return sentences_of(meaning)
    return f"In a test it {accuracy()[meaning.id]}." if meaning.id in accuracy() else ""


def _named(own: tuple[Meaning, ...], chosen: str) -> list[Meaning]:
    known = catalogue() | {each.id: each for each in own}
    return [known[name] for name in shlex.split(chosen) if name in known]


@lru_cache(maxsize=4)
def _listed(own: tuple[Meaning, ...], speaker: str) -> Html:
    known = catalogue() | {each.id: each for each in own}
    groups: dict[str, list[Html]] = {"Your own": [], "Ready made": []}
    for each in sorted(known.values(), key=lambda it: it.means):
        measured = None if each.is_own else accuracy().get(each.id)
        words = f"{each.means} ({measured})" if measured else each.means
        if each.speaker == speaker:
            option = el("option", words, value=shlex.quote(each.id))
            groups["Your own" if each.is_own else "Ready made"].append(option)
    filled = (el("optgroup", listed, label=label) for label, listed in groups.items() if listed)
    return join(el("option", "none", value=""), filled)
