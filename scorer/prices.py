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
