"""How much work something is, in tokens. What that costs is for the back end to say."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Usage:
    """Tokens read, written and trained on."""

    prompt: int = 0
    sample: int = 0
    train: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.prompt + other.prompt, self.sample + other.sample, self.train + other.train
        )

    def __mul__(self, count: int) -> "Usage":
        return Usage(self.prompt * count, self.sample * count, self.train * count)


@dataclass(frozen=True)
class Work:
    """What is about to be asked of one model: its likely usage, and its greatest."""

    model: str
    likely: Usage
    most: Usage
