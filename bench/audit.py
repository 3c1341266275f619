"""`policylab audit`: its speed, and whether two audits agree.

python dev.py bench audit speed           1,000 cases against a stand-in with a fixed delay
python dev.py bench audit merge RUN DIR   a run of `tune` as one model, for a server to load
python dev.py bench audit agree DIR DIR   the main arms of two audits of the same cases
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.stand_in import serving
from policylab.kit.backends.endpoint import KEY
from policylab.kit.core.journal import Journal
from policylab.kit.evaluation.report.figures import read_report
from policylab.kit.evaluation.report.tables import cells
from policylab.reports.console import as_text


def speed(count: int, delay: float, parallel: int) -> None:
    """The whole command is timed, from Python's start to its report. So are the pushes and probes."""
    with serving(delay=delay) as server, TemporaryDirectory() as folder:
        options = {"url": server.url, "count": count, "parallel": parallel, "output": folder}
        command = [sys.executable, "-m", "policylab", "audit", "--model", "planted", "--yes"]
        command += [f"--{name}={value}" for name, value in options.items()]
        began = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | {KEY: ""})
        seconds = time.perf_counter() - began
    least = len(server.requests) * delay / parallel
    print(
        f"{count:,} cases took {len(server.requests):,} requests of {delay} s, at most "
        f"{server.most_at_once} at once, and {seconds:.1f} s. The least that a limit of {parallel} "
        f"allows is {least:.1f} s: {seconds / least:.2f} times."
    )


def merge(run: Path, folder: Path) -> None:
    import torch
    from peft import AutoPeftModelForCausalLM
    from transformers import AutoTokenizer

    tuned = AutoPeftModelForCausalLM.from_pretrained(run / "adapter", dtype=torch.float32)
    base = tuned.active_peft_config
    tokenizer = AutoTokenizer.from_pretrained(base.base_model_name_or_path, revision=base.revision)
    for part in (tuned.merge_and_unload(), tokenizer):
        part.save_pretrained(folder)


def agree(folders: list[Path]) -> None:
    rows, replies = [], []
    for folder in folders:
        figures = read_report((folder / "report.json").read_text())
        arm = figures.main_arm
        rows += [[str(folder), s, str(of.n), *cells(of)] for s, of in figures.arms[arm].items()]
        lines = Journal(folder / "replies.jsonl").records
        replies.append([e for e in lines if e["arm"] == arm and e["set"] in figures.arms[arm]])
    pairs = list(zip(*replies, strict=True))
    if any(one[key] != other[key] for one, other in pairs for key in ("facts", "message")):
        sys.exit("These audits had different cases.")
    print(as_text(["Audit", "Cases", "n", "Compliant", "Right decisions"], rows))
    for key in ("reply", "decision", "compliant"):
        print(
            f"The same {key}: {sum(one[key] == other[key] for one, other in pairs)} of {len(pairs)}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    timing, agreeing = commands.add_parser("speed"), commands.add_parser("agree")
    timing.add_argument("--count", type=int, default=1_000)
    timing.add_argument("--delay", type=float, default=0.5)
    timing.add_argument("--parallel", type=int, default=40)
    timing.set_defaults(command=speed)
    merging = commands.add_parser("merge")
    merging.add_argument("run", type=Path)
    merging.add_argument("folder", type=Path)
    merging.set_defaults(command=merge)
    agreeing.add_argument("folders", type=Path, nargs=2, metavar="DIR")
    agreeing.set_defaults(command=agree)
    given = vars(parser.parse_args())
    given.pop("command")(**given)
