"""How well rules in a team's own words become checks, on rulebooks that nothing was tuned on.

A folder has, for each trade, TRADE.md (a handbook), TRADE.jsonl (exchanges that break or keep each
rule) and TRADE.answer.json (a large model's answer to `policylab policy examples --prompt`, with
each rule's `words` added). All of it is model-written and model-labelled.
"""

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from policylab import meaning
from policylab.replies.drafting.adoption import adopt
from policylab.replies.drafting.policy_text import draft
from policylab.replies.drafting.proposals import read_answer, wanted_by
from policylab.scorer.file.loading import load_policy, parse_policy
from policylab.scorer.meanings import installed_reader
from policylab.scorer.policy import Policy
from policylab.scorer.scoring import Judge
from policylab.scorer.share import Share

BLIND = Path(__file__).with_name("blind_rulebooks")
WORKS = 7  # Of a rule's eight exchanges, as many right make a check that works.
WRONG = 5  # And this many right, or fewer, make a wrong one.

Row = dict[str, Any]


class Outcome(NamedTuple):
    """`flags` has one for each of the rule's exchanges, or none if it became no check."""

    rows: Sequence[Row]
    flags: Sequence[bool]

    @property
    def right(self) -> int:
        return sum(row["breaks"] == flag for row, flag in zip(self.rows, self.flags, strict=False))


def exchanges(path: Path) -> dict[str, list[Row]]:
    by_rule: dict[str, list[Row]] = {}
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        by_rule.setdefault(row["rule"], []).append(row)
    return by_rule


def left_to_a_person(rules: Sequence[str]) -> str:
    """A policy of these rules alone, with none of them checked."""
    table = '[[check]]\nid = "rule-{}"\nkind = "review"\npenalty = 2\nsays = {}\n'
    return "format = 1\n" + "".join(table.format(n, json.dumps(r)) for n, r in enumerate(rules, 1))


def outcomes(policy: Policy, path: Path, judge: Judge | None = None) -> Iterator[Outcome]:
    for rule, rows in exchanges(path).items():
        own = [check for check in policy.checks if rule in (check.source or check.says)]
        checks = [check for check in own if judge or not check.rule.needs_a_judge]
        replies, cases = [r["reply"] for r in rows], [{"message": r["customer"]} for r in rows]
        scores = policy.only(checks).score_many(replies, cases, judge=judge) if checks else []
        yield Outcome(rows, [bool(score.failed) for score in scores])


def answered(text: str, path: Path) -> Policy:
    """With what the large model said of each rule that is left to a person."""
    wanted, entries = wanted_by(parse_policy(text)), []
    for entry in json.loads(path.with_suffix(".answer.json").read_bytes())["rules"]:
        same = (w for w in wanted if w.words in entry["words"] or entry["words"] in w.words)
        entries += [entry | {"id": each.id} for each in same]
    proposals = read_answer(json.dumps(entries), wanted, path.name)
    return parse_policy(adopt(text, proposals, installed_reader).text)


def drafted(path: Path) -> str:
    return draft(path.with_suffix(".md").read_bytes(), f"{path.stem}.md", find=meaning.find)


WAYS: dict[str, Callable[[Path], Policy]] = {
    "sentences": lambda path: answered(left_to_a_person(list(exchanges(path))), path),
    "no-model": lambda path: parse_policy(drafted(path)),
    "large-model": lambda path: answered(drafted(path), path),
}


def summary(found: Sequence[Outcome]) -> str:
    checks = [each for each in found if each.flags]
    pairs = [pair for each in checks for pair in zip(each.rows, each.flags, strict=True)]

    def flagged(breaks: bool, hard: bool | None = None) -> str:
        own = [f for row, f in pairs if row["breaks"] == breaks and hard in (None, row["hard"])]
        return f"{(share := Share(sum(own), len(own)))}, {share.with_interval()}"

    return (
        f"Rules: {len(found)}. Checks: {len(checks)}. "
        f"Checks that work: {sum(each.right >= WORKS for each in checks)}. "
        f"Wrong checks: {sum(each.right <= WRONG for each in checks)}.\n"
        f"Breaches caught: {flagged(True)}. Hard near misses flagged: {flagged(False, True)}. "
        f"Plain replies flagged: {flagged(False, False)}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=BLIND)
    parser.add_argument("--way", choices=WAYS, default="sentences", help="of making the checks")
    parser.add_argument("--policies", type=Path, metavar="DIR", help="measure its TRADE.toml files")
    options, found, started = parser.parse_args(), list[Outcome](), perf_counter()
    for path in sorted(options.folder.glob("*.jsonl")):
        if not options.policies:
            found += outcomes(WAYS[options.way](path), path)
        elif (given := options.policies / f"{path.stem}.toml").exists():
            found += outcomes(load_policy(given), path)
    print(summary(found), f"It took {perf_counter() - started:.0f} s.", sep="\n")


if __name__ == "__main__":
    main()
