"""The inbox lesson's state, which is also its project file. A visitor's own text never enters it.

It holds no verdict. Whether a candidate passes is worked out from the state whenever it is drawn.
"""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from hashlib import sha256
from typing import Literal

from policylab.experiment import project
from policylab.routing.model import Routing, weigh
from policylab.routing.training import ATTEMPTS, PLAYABLE_SEEDS, SECONDS, Candidate
from policylab.routing.vocabulary import ROUTES, Vocabulary
from policylab.routing.vocabulary_file import DEFAULT_VOCABULARY, parse_vocabulary
from policylab.routing.weights import UNTRAINED, Weights, shipped_weights
from policylab.routing.world import MESSAGES
from policylab.scorer.errors import InputError
from policylab.web.lessons import wording
from policylab.web.worker.core.records import from_json, to_json

STAGES = ("setup", "run")
ORIGINAL = DEFAULT_VOCABULARY.read_text(encoding="utf-8")
Chooser = Literal["hand", "rules", "scorer"]


@lru_cache(maxsize=4)
def vocabulary_of(text: str, strict: bool = False) -> Vocabulary:
    return parse_vocabulary(text, "The vocabulary", strict)


@dataclass(frozen=True)
class Move:
    who: Chooser
    route: str


@dataclass(frozen=True)
class Round:
    """`seed` is as typed. It is `outdated` once the weights or words that played it have changed."""

    seed: str = "1"
    moves: tuple[Move, ...] = ()
    outdated: bool = False

    def __post_init__(self) -> None:
        most = 0 if self.number is None else MESSAGES
        if len(self.moves) > most or any(move.route not in ROUTES for move in self.moves):
            raise InputError("it is damaged: a round has moves that cannot be played.")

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
class Used:
    """Of what one round allows for training."""

    attempts: int = 0
    seconds: float = 0.0

    @property
    def is_all(self) -> bool:
        return self.attempts >= ATTEMPTS or self.seconds >= SECONDS


@dataclass(kw_only=True)
class State:
    """`vocabulary` is empty unless edited, so that a project gains from a better original. `draft`
    is what its box holds, if that differs. `candidate` is the last attempt's.

    `saved` is the digest of the file that was last saved or opened, and what to say of it.
    """

    vocabulary: str
    draft: str | None = None
    goals: str
    retrain: bool = False
    active: Weights = field(default_factory=shipped_weights)
    candidate: Candidate | None = None
    history: list[Attempt]
    used: Used = field(default_factory=Used)
    rounds: dict[str, Round] = field(default_factory=lambda: dict.fromkeys(STAGES, Round()))
    saved: tuple[str, str] = ("", "")

    @classmethod
    def blank(cls) -> "State":
        return cls(vocabulary="", goals=wording("inbox")["goals"], active=UNTRAINED, history=[])

    @classmethod
    def read(cls, data: bytes, name: str) -> "State":
        """What is null has its default, as in the first projects."""
        content = project.read_project(data, name, "inbox")
        with project.reading(name):
            present = {key: value for key, value in content.items() if value is not None}
            state: State = from_json(cls, present, "content")
            vocabulary_of(state.in_use)
            if set(state.rounds) != set(STAGES) or (state.candidate and not state.history):
                raise InputError("it is damaged: a round or an attempt is missing.")
        return state

    def file(self, with_saved: bool = False) -> str:
        content = to_json(self)
        if not with_saved:
            del content["saved"]
        return project.write_project("inbox", content)

    @property
    def digest(self) -> str:
        return sha256(self.file().encode()).hexdigest()

    @property
    def is_unsaved(self) -> bool:
        return self.digest not in (State.blank().digest, self.saved[0])

    @property
    def in_use(self) -> str:
        return self.vocabulary or ORIGINAL

    @property
    def typed(self) -> str:
        return self.in_use if self.draft is None else self.draft

    @property
    def is_edited(self) -> bool:
        return {self.typed, self.in_use} != {ORIGINAL}

    @property
    def attempts(self) -> int:
        return max((each.number for each in self.history), default=0)

    @property
    def whose(self) -> str:
        if not any(self.active.weights):
            return "untrained"
        return "shipped" if self.active == shipped_weights() else "yours"

    def routing(self, text: str, context: str) -> Routing:
        return Routing(weigh(vocabulary_of(self.in_use), text, context), self.active.weights)

    def start(self, stage: str, seed: str) -> None:
        self.rounds[stage], self.used = Round(seed), Used()

    def use_vocabulary(self, text: str) -> None:
        vocabulary_of(text, strict=text != ORIGINAL)
        if text != self.in_use:
            self.vocabulary, self.candidate = "" if text == ORIGINAL else text, None
            self._router_changed()
        self.draft = None

    def use_weights(self, weights: Weights) -> None:
        if weights.weights != self.active.weights:
            self.active = Weights(weights.features, weights.weights)
            self._router_changed()

    def _router_changed(self) -> None:
        self.rounds = {stage: each.after_a_change() for stage, each in self.rounds.items()}
