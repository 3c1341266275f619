"""All that the inbox lesson knows, and its form in a project. A visitor's own text never enters it.

A desk holds no verdict. Whether a candidate passes is worked out from the desk whenever it is drawn.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache, lru_cache
from typing import Any

from policylab.experiment.project import take, take_numbers
from policylab.routing.model import UNTRAINED, Array
from policylab.routing.training import PLAYABLE_SEEDS, TRIED_BY, Candidate
from policylab.routing.vocabulary import DEFAULT_VOCABULARY, ROUTES, Vocabulary, parse_vocabulary
from policylab.routing.weights import read_weights, shipped_weights, written
from policylab.routing.world import MESSAGES
from policylab.scorer.errors import InputError
from policylab.web.lessons import wording

STAGES = ("setup", "run")
CHOOSERS = ("hand", "rules", "scorer")
ATTEMPTS_KEPT = 50


@cache
def original_vocabulary() -> str:
    return DEFAULT_VOCABULARY.read_text(encoding="utf-8")


@lru_cache(maxsize=4)
def vocabulary_of(text: str) -> Vocabulary:
    return parse_vocabulary(text, "The vocabulary")


@dataclass(frozen=True)
class Move:
    who: str
    route: str


@dataclass(frozen=True)
class Round:
    """`seed` is as typed. It is `outdated` once the weights or words that played it have changed."""

    seed: str = "1"
    moves: tuple[Move, ...] = ()
    outdated: bool = False

    @property
    def number(self) -> int | None:
        is_whole = self.seed.isascii() and self.seed.isdigit()
        return int(self.seed) if is_whole and len(self.seed) < len(str(PLAYABLE_SEEDS)) else None

    @property
    def finished(self) -> bool:
        return len(self.moves) == MESSAGES

    def after_a_change(self) -> "Round":
        """No round is played half by one router and half by another."""
        if all(move.who == "hand" for move in self.moves):
            return self
        return replace(self, outdated=True) if self.finished else Round(self.seed)


@dataclass(frozen=True)
class Attempt:
    """`losses` has, for each rival, the final seeds on which the candidate scored less."""

    number: int
    found: str
    losses: dict[str, list[float]]
    activated: bool = False


@dataclass
class Desk:
    """`vocabulary` is in use, and `draft` is in its box. `candidate` is the last attempt's."""

    vocabulary: str = field(default_factory=original_vocabulary)
    draft: str = field(default_factory=original_vocabulary)
    goals: str = field(default_factory=lambda: wording("inbox")["goals"])
    retrain: bool = False
    active: Array = field(default_factory=UNTRAINED.copy)
    candidate: Candidate | None = None
    history: list[Attempt] = field(default_factory=list)
    attempts_used: int = 0
    seconds_used: float = 0.0
    rounds: dict[str, Round] = field(default_factory=lambda: dict.fromkeys(STAGES, Round()))

    @property
    def whose(self) -> str:
        if not self.active.any():
            return "untrained"
        return "shipped" if self.active.tolist() == shipped_weights().tolist() else "yours"

    def controls(self) -> dict[str, str]:
        """By the id of each control."""
        seeds = {f"{stage}-seed": each.seed for stage, each in self.rounds.items()}
        retrain = "on" if self.retrain else "off"
        return {"vocabulary": self.draft, "goals": self.goals, "retrain": retrain, **seeds}

    def edit(self, edits: Mapping[str, str]) -> None:
        now = self.controls() | dict(edits)
        self.draft, self.goals, self.retrain = (
            now["vocabulary"],
            now["goals"],
            now["retrain"] == "on",
        )
        for stage in STAGES:
            if (seed := now[f"{stage}-seed"]) != self.rounds[stage].seed:
                self.start(stage, seed)

    def start(self, stage: str, seed: str) -> None:
        self.rounds[stage] = Round(seed)
        self.allow_attempts()

    def allow_attempts(self) -> None:
        self.attempts_used, self.seconds_used = 0, 0.0

    def use_vocabulary(self, text: str) -> None:
        vocabulary_of(text)
        self.draft = text
        if text != self.vocabulary:
            self.vocabulary, self.candidate = text, None
            self._router_changed()

    def use_weights(self, weights: Array) -> None:
        if weights.tolist() != self.active.tolist():
            self.active = weights
            self._router_changed()

    def _router_changed(self) -> None:
        self.rounds = {stage: each.after_a_change() for stage, each in self.rounds.items()}


def content_of(desk: Desk) -> dict[str, Any]:
    candidate = desk.candidate and {
        **written(desk.candidate.weights),
        "strength": desk.candidate.strength,
        "tried": [[strength, *row] for strength, row in desk.candidate.tried.items()],
    }
    return {
        # Left out unless edited, so that a project gains from a better vocabulary.
        "vocabulary": "" if desk.vocabulary == original_vocabulary() else desk.vocabulary,
        "draft": None if desk.draft == desk.vocabulary else desk.draft,
        "goals": desk.goals,
        "retrain": desk.retrain,
        "active": written(desk.active),
        "candidate": candidate,
        "history": [asdict(each) for each in desk.history],
        "used": {"attempts": desk.attempts_used, "seconds": desk.seconds_used},
        "rounds": {stage: asdict(each) for stage, each in desk.rounds.items()},
    }


def desk_from(content: Mapping[str, Any]) -> Desk:
    """A project needs only a vocabulary, goals and a history. Null weights are the shipped ones."""
    text = take(content, "vocabulary", str) or original_vocabulary()
    vocabulary_of(text)
    present = {key for key, value in content.items() if value is not None}
    desk = Desk(
        vocabulary=text,
        draft=take(content, "draft", str) if "draft" in present else text,
        goals=take(content, "goals", str),
        retrain=content.get("retrain") is True,
        active=read_weights(content["active"]) if "active" in present else shipped_weights(),
        history=[_attempt(each) for each in take(content, "history", list)[-ATTEMPTS_KEPT:]],
    )
    if "candidate" in present:
        if not desk.history:
            raise InputError("it is damaged: its candidate belongs to no attempt.")
        desk.candidate = _candidate(content["candidate"])
    if "used" in present:
        desk.attempts_used = take(content["used"], "attempts", int)
        desk.seconds_used = _number(content["used"], "seconds")
    if "rounds" in present:
        desk.rounds = {stage: _round(take(content["rounds"], stage, dict)) for stage in STAGES}
    return desk


def _attempt(saved: Any) -> Attempt:
    losses = take(saved, "losses", dict)
    seeds = {rival: take_numbers(losses, rival) for rival in losses}
    number, found = take(saved, "number", int), take(saved, "found", str)
    return Attempt(number, found, seeds, saved.get("activated") is True)


def _candidate(saved: Any) -> Candidate:
    rows = [take_numbers({"tried": row}, "tried") for row in take(saved, "tried", list)]
    if any(len(row) != 1 + len(TRIED_BY) for row in rows):
        raise InputError("it is damaged: its candidate's validation figures are incomplete.")
    tried = {strength: figures for strength, *figures in rows}
    return Candidate(read_weights(saved), _number(saved, "strength"), tried)


def _round(saved: Any) -> Round:
    moves = [Move(take(m, "who", str), take(m, "route", str)) for m in take(saved, "moves", list)]
    played = Round(take(saved, "seed", str), tuple(moves), take(saved, "outdated", bool))
    known = all(move.who in CHOOSERS and move.route in ROUTES for move in moves)
    if not known or len(moves) > (0 if played.number is None else MESSAGES):
        raise InputError("it is damaged: a round has moves that cannot be played.")
    return played


def _number(holder: Any, key: str) -> float:
    return take_numbers({key: [holder.get(key)]}, key)[0]
