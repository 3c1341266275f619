"""What tokens cost. The figures and their date are in prices.toml."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

_TABLE = tomllib.loads(Path(__file__).with_name("prices.toml").read_text(encoding="utf-8"))

DEFAULT_MODEL = "thinkingmachines/Inkling-Small"
DATE = f"{_TABLE['date'].day} {_TABLE['date']:%B %Y}"
LIST_MULTIPLE: float = _TABLE["list_multiple"]
CACHED_SHARE: float = _TABLE["cached_share"]
STORAGE: float = _TABLE["storage"]


@dataclass(frozen=True)
class Prices:
    """Dollars per million tokens."""

    prompt: float
    sample: float
    train: float

    def dollars(self, prompt: float = 0, sample: float = 0, train: float = 0) -> float:
        return (prompt * self.prompt + sample * self.sample + train * self.train) / 1e6

    def times(self, multiple: float) -> "Prices":
        return Prices(self.prompt * multiple, self.sample * multiple, self.train * multiple)


DISCOUNTED = {model: Prices(**prices) for model, prices in _TABLE["models"].items()}
ADAPTER_WEIGHTS: dict[str, int] = _TABLE["adapter_weights"]

# Assumed, never seen on a bill: a weight is 4 bytes, and a state adds Adam's two moments to it.
STATE_BYTES, WEIGHTS_SHARE = 12, 1 / 3
STEP_DAYS, KEEP_DAYS = 7, 30  # The lives of a step's checkpoint, and of a finished adapter.


def gigabytes_of(model: str) -> float:
    """A state's size for each unit of rank. An unknown model is taken to be the largest known."""
    return STATE_BYTES * ADAPTER_WEIGHTS.get(model, max(ADAPTER_WEIGHTS.values())) / 1e9


def stored(gigabytes: float, days: float) -> float:
    return STORAGE * gigabytes * days / 30


def stored_by_a_run(gigabytes: float, steps: float, keep_days: int = KEEP_DAYS) -> float:
    """Each step's state for an hour, then the last state and its weights for `keep_days`."""
    return stored(gigabytes, steps / 24 + (1 + WEIGHTS_SHARE) * keep_days)
