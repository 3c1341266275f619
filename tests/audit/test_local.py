"""An audit of a model on this machine: the tiny one, with the adapter that `tune` gave it."""

import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def replies(folder):
    lines = map(json.loads, Path(folder, "replies.jsonl").read_text().splitlines())
    return {(e["arm"], e["message"], str(e["facts"])): e["reply"] for e in lines}


def test_all_four_arms_write_what_tune_measured_and_regrading_loads_no_model(run, monkeypatch):
    from tests.kit.tiny import write_tiny_model

    same = "--model", write_tiny_model(Path("tiny")), "--count", 4, "--max-tokens", 12
    steps = ["--decision-steps", 0, "--supervised-steps", 30, "--steps", 0]
    assert run("tune", "-o", "run", *same, *steps).status == 0
    command = (
        "audit",
        *same,
        "--adapter",
        "run",
        "--probes",
        0,
        "--pushes",
        0,
        "-o",
        "out",
        "--json",
    )
    done = run(*command)
    assert list(done.figures["arms"]) == ["base", "prompted", "tuned", "tuned_prompted"]
    assert replies("out") == replies("run")
    base, tuned = (
        [r for key, r in replies("out").items() if key[0] == arm] for arm in ("base", "tuned")
    )
    assert base != tuned
    assert "is no audit's" in run(*command, "-o", "run").err
    assert "reads 2,048 at most" in run(*command, "--max-tokens", 3_000).err
    assert "no adapter_config.json" in run(*command, "--adapter", "tiny").err

    monkeypatch.delattr("policylab.kit.backends.local.loading.load")
    assert run(*command, "--regrade").figures["requests"] == {"made": 0, "reused": 20}
