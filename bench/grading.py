"""Grades 5,000 and 50,000 replies with `policylab grade`, and with Vale under equivalent rules.

Vale has to be on PATH (conda-forge has it). It gets the checks that it can express: phrases,
limits and a required pattern, without negation, `when`, facts or the decision. It runs on the
texts as one file and as a file each, and its better time counts.
"""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random
from time import perf_counter

from policylab.pretrain import CORPORA
from policylab.pretrain.writer.corpus import load_corpus
from policylab.reports.spreadsheet import csv_row
from policylab.scorer.checks.limit import Limit
from policylab.scorer.checks.require import Require
from policylab.scorer.checks.search import Search
from policylab.scorer.file.loading import DEFAULT_POLICY, load_policy
from policylab.scorer.policy import Policy

ROUNDS = 3


def write_vale_rules(policy: Policy, folder: Path) -> None:
    (folder / "styles/Policy").mkdir(parents=True)
    (folder / ".vale.ini").write_text("StylesPath = styles\n[*]\nBasedOnStyles = Policy\n")
    for check in policy.checks:
        if not isinstance(rule := check.rule, Search):
            continue
        tokens = [
            *map(re.escape, rule.wording.phrases),
            *(p.pattern for p in rule.wording.patterns),
        ]
        counted = {
            "extends": "occurrence",
            "scope": "raw",
            "token": rf"(?i)\b(?:{'|'.join(tokens)})\b",
        }
        form: dict[str, object] = {"extends": "existence", "ignorecase": True, "tokens": tokens}
        if isinstance(rule, Limit):
            form = {**counted, "max": rule.most}
        elif isinstance(rule, Require):
            form = {**counted, "min": 1}
        (folder / f"styles/Policy/{check.id}.yml").write_text(
            json.dumps({**form, "message": check.id, "level": "error"})
        )


def timed(command: list[str], folder: Path, limit: float = 600) -> tuple[float, float]:
    """Seconds, and the largest process's megabytes. Past the limit, a command is ended."""
    began = perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(
        ["timeout", str(limit), *command], cwd=folder, stdout=quiet, stderr=quiet
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (1, 124), f"{command[0]} found nothing to fail"
    return perf_counter() - began, usage.ru_maxrss / 1000


def main() -> None:
    if not (vale := shutil.which("vale")):
        sys.exit(
            "Vale is missing. conda-forge has it: micromamba create -p DIR -c conda-forge vale"
        )
    policy, random = load_policy(DEFAULT_POLICY), Random(0)
    corpus = load_corpus(CORPORA / "larkfield.toml", policy)
    ours = [sys.executable, "-m", "policylab", "grade", "replies.csv", "--format", "jsonl"]
    print(
        "| Replies | File MB | policylab s | Peak MB | Vale s | Vale ÷ policylab |\n|---|---|---|---|---|---|"
    )
    for count, rounds in ((5_000, ROUNDS), (50_000, 1)):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_vale_rules(policy, folder)
            (folder / "each").mkdir()
            with (
                (folder / "replies.csv").open("w", newline="") as table,
                (folder / "all.txt").open("w") as whole,
            ):
                table.write(csv_row(["reply"]))
                for index in range(count):
                    reply = corpus.example(random).reply
                    table.write(csv_row([reply]))
                    whole.write(reply + "\n\n")
                    (folder / f"each/{index}.txt").write_text(reply)
            mine, theirs = [], []
            for _ in range(rounds):
                mine.append(timed(ours, folder))
                each = timed([vale, "--output=line", "each"], folder)[0]
                theirs.append(min(each, timed([vale, "--output=line", "all.txt"], folder, each)[0]))
            seconds, peak = map(statistics.median, zip(*mine, strict=True))
            size, other = (folder / "replies.csv").stat().st_size / 1e6, statistics.median(theirs)
            print(
                f"| {count:,} | {size:.0f} | {seconds:.1f} | {peak:.0f} "
                f"| {other:.1f} | {other / seconds:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
