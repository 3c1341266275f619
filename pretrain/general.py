"""Making the general base: a model that has been adapted to one invented policy after another.

Their sentences, facts and order never come twice, so what stays is what they share: copying a fact,
showing the deciding facts on the head start's channels, and learning new wording quickly.
"""

import json
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any

import numpy as np

from policylab.engine.checkpoint import Array, Base
from policylab.engine.client import Backend
from policylab.engine.model import Model
from policylab.engine.vocabulary import END, NUMBER, REPLY, UNKNOWN, Vocabulary, split
from policylab.pretrain.fit import NEW_WORD_SIZE, Pretraining
from policylab.pretrain.writer.candidates import texts_in
from policylab.pretrain.writer.compose import compose
from policylab.pretrain.writer.examples import wording
from policylab.pretrain.writer.writer import CONTEXT, LackError, Writer
from policylab.scorer.conversation import AGENT, CUSTOMER
from policylab.scorer.file.loading import parse_policy

LAYERS, WIDTH, HIDDEN = 3, 96, 224
COMMON_WORDS = 450  # Besides the Writer's own.
STEPS_EACH = 80
GENERAL_STEPS = 4_800


def general_base(
    seed: int, steps: int, report: Callable[[float], object], backend: Backend = Model
) -> Base:
    random, general = Random(f"general {seed}"), _untrained(seed)
    for done in range(0, steps, STEPS_EACH):
        run = Pretraining(_invented_writer(random), general, backend, done, STEPS_EACH)
        for _ in range(STEPS_EACH):
            report(run.step(min(1.0, 0.3 + 2 * (1 - done / steps))))
        for (
            id_
        ) in run.word_ids.tolist():  # They keep a new word's size, or they would grow without end.
            if (own := general.vocabulary.ids.get(run.base.vocabulary.tokens[id_])) is not None:
                row_D = run.base.embedding[id_]
                general.embedding[own] = NEW_WORD_SIZE * row_D / np.sqrt(np.mean(row_D * row_D))
        general = replace(general, positions=run.base.positions, blocks=run.base.blocks)
    return general


def _untrained(seed: int) -> Base:
    generator = np.random.default_rng(seed)

    def normal(size: float, *shape: int) -> Array:
        return size * generator.standard_normal(shape, np.float32)

    own = {key: value for key, value in wording().items() if key != "patterns"}
    counts = Counter(w for texts in _sentences().values() for text in texts for w in split(text))
    words = {word for text in texts_in(own) for word in split(text)}
    words |= {"kind:", "message:", *(word for word, _ in counts.most_common(COMMON_WORDS))}
    tokens = [END, REPLY, UNKNOWN, NUMBER, *sorted(words)]
    shapes = (WIDTH, 3 * WIDTH), (WIDTH, WIDTH), (WIDTH, HIDDEN), (HIDDEN, WIDTH)
    # Waves, so that looking one token back is the same thing at every position.
    angles = np.arange(CONTEXT)[:, None] * np.geomspace(1.5, 0.01, 8)
    waves = np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)
    return Base(
        Vocabulary(tokens, 1, {}),
        normal(NEW_WORD_SIZE, len(tokens), WIDTH),
        waves @ normal(0.06, waves.shape[1], WIDTH),
        [[normal((3 * shape[0]) ** -0.5, *shape) for shape in shapes] for _ in range(LAYERS)],
    )


@cache
def _sentences() -> dict[str, list[str]]:
    """The ready meanings' examples, by speaker."""
    sentences: dict[str, list[str]] = {AGENT: [], CUSTOMER: []}
    folder = files("policylab.meaning") / "sentences" / "catalogue"
    for file in sorted(folder.iterdir(), key=lambda each: each.name):
        for meaning in tomllib.loads(file.read_text(encoding="utf-8"))["meaning"]:
            plain = (t for t in (*meaning["does"], *meaning["does_not"]) if t[0].isupper())
            sentences[meaning.get("speaker", AGENT)] += (
                t for t in plain if 3 < len(t.split()) < 22
            )
    return sentences


def _invented_writer(random: Random) -> Writer:
    while True:
        try:
            return compose(parse_policy(_invented_policy(random)))
        except LackError:  # Its sentences clash by chance.
            continue


def _invented_policy(random: Random) -> str:
    def word() -> str:
        return f"w{random.randrange(10**6)}"

    def values(most: int) -> list[str]:
        return [word().title() for _ in range(random.randint(2, most))]

    quoted = {word(): values(random.choice((5, 20, 200, 600))) for _ in range(random.randint(1, 4))}
    kinds = [word() for _ in range(random.randint(1, 4))]
    tables: list[tuple[str, dict[str, Any]]] = []
    shared = {"customer": values(30), **quoted}
    decides = random.random() < 0.85
    for kind in kinds:
        deciding = {
            word(): _invented_fact(random) for _ in range(random.choice((0, 1, 1, 1, 2, 2, 2, 3)))
        }
        messages = [
            " ".join(random.sample(_sentences()[CUSTOMER], random.randint(1, 2))) for _ in range(3)
        ]
        case = {"kind": kind, "messages": messages, "facts": shared | deciding}
        eligible = {"eligible": " or ".join(["true", *(f"{name} == 1" for name in deciding)])}
        tables.append(("case", case | (eligible if decides else {})))
    checks = [{"kind": "decision", "subject": [word()]}] if decides else []
    checks += _invented_checks(random, list(quoted), kinds, decides)
    tables += [("check", {"id": word(), "penalty": 1, **check}) for check in checks]
    fewest = random.choice((0, 20, 40, 40, 60, 100))
    lines = [f'format = 1\nname = "{word()}"\n[reward]\nwords = [{fewest}, 200]']
    for name, table in tables:
        lines += [f"[[{name}]]", *(f"{key} = {_toml(value)}" for key, value in table.items())]
    return "\n".join(lines)


def _invented_fact(random: Random) -> object:
    span = {"min": 1, "max": random.choice((8, 20, 60, 200))}
    return random.choice([span, span, span, span, [False, True], ["a", "b", "c"]])


def _invented_checks(
    random: Random, quoted: Sequence[str], kinds: Sequence[str], decides: bool
) -> Iterator[dict[str, Any]]:
    conditions = [f"kind == '{kind}'" for kind in kinds] + ["approve", "decline"] * 2 * decides
    for number in range(len(quoted) + random.randint(0, 2)):
        words = random.choice(_sentences()[AGENT]).split()
        phrase = " ".join(words[:2])
        words.insert(random.randint(2, len(words) - 1), f"{{{quoted[number % len(quoted)]}}}")
        when = {"when": random.choice(conditions)} if random.random() < 0.4 else {}
        yield {"kind": "require", "phrases": [phrase], "passes": [" ".join(words)], **when}
    for sentence in random.sample(_sentences()[AGENT], random.randint(1, 3)):
        yield {"kind": "forbid", "phrases": [" ".join(sentence.split()[:3])], "fails": [sentence]}


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
