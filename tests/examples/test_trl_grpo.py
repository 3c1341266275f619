import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import policylab
from policylab.kit.backends.local import DEFAULT_MODEL, REVISIONS

EXAMPLE = Path(__file__).parents[2] / "examples" / "trl_grpo.py"
TINY = """--max_steps 2 --num_generations 4 --max_completion_length 48
    --cases 8 --use_cpu --bf16 False --logging_steps 1 --log_completions --save_strategy no"""
# Where a decision is due, models this small state none, and so every reply would earn 0.
NO_DECISION = """format = 1
[reward]
words = [60, 110]

[[check]]
id = "no-promises"
kind = "forbid"
penalty = 3
phrases = ["guarantee"]

[[case]]
kind = "question"
messages = ["When do you open?", "Do you ship abroad?", "Is there a catalogue?"]
"""


@pytest.mark.slow
def test_trl_takes_real_steps_on_a_real_model_with_the_policys_rewards(tmp_path):
    from huggingface_hub import snapshot_download

    wanted = ["*.json", "merges.txt", "model.safetensors"]
    model = snapshot_download(
        DEFAULT_MODEL, revision=REVISIONS[DEFAULT_MODEL], allow_patterns=wanted
    )
    trains_on_the_policys_rewards([EXAMPLE, "--per_device_train_batch_size", "4"], model, tmp_path)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it names Linux's loopback interface")
def test_accelerate_shares_a_group_between_two_processes(tmp_path, monkeypatch):
    """This is the launcher for several GPUs, though each process here stays on the processor."""
    from tests.kit.tiny import write_tiny_model

    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = (
        f"-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port {port}"
    )
    program = [
        *launch.split(),
        EXAMPLE,
        "--per_device_train_batch_size",
        "2",
        "--ddp_backend",
        "gloo",
    ]
    trains_on_the_policys_rewards(program, write_tiny_model(tmp_path / "tiny"), tmp_path)


def trains_on_the_policys_rewards(program, model, tmp_path):
    from pyarrow.parquet import read_table
    from safetensors.numpy import load_file

    (file := tmp_path / "policy.toml").write_text(NO_DECISION, encoding="utf-8")
    options = ["--model", model, "--policy", file, "--output_dir", tmp_path, *TINY.split()]
    command = [sys.executable, *program, *options]
    subprocess.run(command, env=os.environ | {"HF_HUB_OFFLINE": "1"}, check=True)

    # TRL's own log has each prompt, each completion and the reward that it trained on.
    logged = [row for log in tmp_path.glob("completions/*") for row in read_table(log).to_pylist()]
    assert sorted(row["step"] for row in logged) == [1] * 4 + [2] * 4
    policy = policylab.load_policy(file)
    cases = {policy.messages(case)[-1]["content"]: case for case in policy.cases(8, seed=42)}
    for row in logged:
        prompt, completion = (as_messages(row[key]) for key in ("prompt", "completion"))
        score = policy.score(completion, cases[prompt[-1]["content"]])
        assert row["policy"] == pytest.approx(score.for_training().reward, abs=1e-6)
    assert len({row["policy"] for row in logged}) > 2
    adapter = load_file(tmp_path / "adapter_model.safetensors")
    assert all(matrix.any() for name, matrix in adapter.items() if "lora_B" in name)


def as_messages(logged):
    return [json.loads(message) if isinstance(message, str) else message for message in logged]
