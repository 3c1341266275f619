"""Measures the shipped router on messages that its templates did not produce, and can refit it."""

import argparse
import json
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from policylab.routing.model import FEATURES, Routing, weigh
from policylab.routing.training import train
from policylab.routing.vocabulary import REVIEW
from policylab.routing.vocabulary_file import load_vocabulary
from policylab.routing.weights import SHIPPED, shipped_weights
from policylab.scorer.share import interval
from policylab.static import STATIC

HERE = Path(__file__).parent
WRITTEN_AFTER = HERE / "routing_messages.jsonl"
QUOTED = STATIC / "routing.json"  # By the page.

Labelled = tuple[str, str]


def lines_of(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def written_after() -> list[Labelled]:
    return [(row["text"], row["team"]) for row in lines_of(WRITTEN_AFTER)]


def opening_turns(chats: Path) -> Iterator[Labelled]:
    labels = tomllib.loads((HERE / "routing_labels.toml").read_text(encoding="utf-8"))
    openings = {
        str(chat["convo_id"]): next(text for who, text in chat["original"] if who == "customer")
        for chat in json.loads((chats / "abcd.json").read_bytes())
    }
    for chat in lines_of(chats / "cucom.jsonl"):
        turn = next(turn for turn in chat["turns"] if turn["role"].lower() == "user")
        openings[chat["id"].removeprefix("conv_")] = turn["content"]
    return ((openings[name], team) for team, names in labels.items() for name in names.split())


def outcomes(messages: Iterable[Labelled]) -> Counter[str]:
    vocabulary, weights, counts = load_vocabulary(), shipped_weights(), Counter[str]()
    for text, team in messages:
        route = Routing(weigh(vocabulary, text), weights.weights).route
        counts["right" if route == team else "review" if route == REVIEW else "another team"] += 1
    return counts


def report(name: str, messages: list[Labelled]) -> None:
    counts, n = outcomes(messages), len(messages)
    print(f"{name} ({n})")
    for key in ("right", "another team", "review"):
        low, high = interval(counts[key], n)
        print(f"  {key:<14}{counts[key]:>4}  {counts[key] / n:.1%} ({low:.1%} to {high:.1%})")


def main(chats: Path | None, refit: bool) -> None:
    if refit:
        weights = train(load_vocabulary(), attempt=0).weights
        stored = {"format": 1, "features": FEATURES, "weights": weights}
        SHIPPED.write_text(json.dumps(stored, indent=1) + "\n")
    messages = written_after()
    report("Written afterwards, for one team", plain := [m for m in messages if m[1] != REVIEW])
    QUOTED.write_text(json.dumps({"format": 1, "counts": outcomes(plain)}, sort_keys=True) + "\n")
    report("Written afterwards, for a person", [m for m in messages if m[1] == REVIEW])
    if chats:
        report("Opening turns, for one team", list(opening_turns(chats)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "chats", type=Path, nargs="?", help="a folder with abcd.json and cucom.jsonl"
    )
    parser.add_argument("--refit", action="store_true", help="first rewrite routing/weights.json")
    main(**vars(parser.parse_args()))
