"""How a run prompts, trains and measures. Its folder keeps this, so its adapter outlives new defaults."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import cattrs

from policylab.kit.core.journal import Journal
from policylab.scorer.errors import InputError

FILE = "recipe.jsonl"


@dataclass(frozen=True)
class Recipe:
    """`varied_cases` have more names and messages than the policy's own. It is `greedy` in measuring.

    It may `mask` a file's cases. The rest are the defaults of the scripts' options of those names.
    """

    prompt: Literal["message first", "facts first"] = "message first"
    varied_cases: bool = True
    greedy: bool = True
    pairs: bool = True
    batch_size: int = 8
    epochs: int | None = None
    from_supervised: bool = True
    mask: bool = True

    @property
    def temperature(self) -> int:
        return 0 if self.greedy else 1


# Of the Tinker scripts, before a run had a file that says so.
EARLIER = Recipe(
    prompt="facts first",
    varied_cases=False,
    greedy=False,
    pairs=False,
    batch_size=32,
    epochs=3,
    from_supervised=False,
    mask=False,
)


def recipe_of(run: Path) -> Recipe | None:
    """None if the folder holds no run."""
    for record in Journal(run / FILE).records:
        try:
            return cattrs.structure(record, Recipe)
        except cattrs.BaseValidationError as error:
            cause = "; ".join(cattrs.transform_error(error))
            raise InputError(f"{run / FILE} is damaged: {cause}.") from None
    if (run / "tune.jsonl").exists():
        return Recipe()
    stages = (run / stage for stage in ("supervised", "train", "evaluate"))
    has_begun = any((s / f"{name}.jsonl").exists() for s in stages for name in ("steps", "answers"))
    return EARLIER if has_begun else None


def recipe_around(adapter: Path) -> Recipe | None:
    """That of the run which the adapter lies in, as RUN/adapter or RUN/STAGE/adapter."""
    return next(filter(None, map(recipe_of, [adapter, *adapter.resolve().parents][:3])), None)


def keep_recipe(run: Path) -> Recipe:
    """The run's own, which is written down if it is not yet."""
    recipe, journal = recipe_of(run) or Recipe(), Journal(run / FILE)
    if not journal.records:
        journal.add(**asdict(recipe))
    return recipe
