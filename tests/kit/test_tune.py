"""`policylab tune` and `policylab reply`, whole, on the tiny model."""

import json
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest
from safetensors.torch import load_file, save_file

import policylab
from policylab.cli.main import main
from policylab.kit.core.journal import Journal
from policylab.scorer.file.loading import DEFAULT_POLICY
from tests import helpers
from tests.kit.kills import killed_before
from tests.kit.tiny import write_tiny_model

SMALL = "--decision-steps 3 --supervised-steps 2 --steps 2 --count 4 --max-tokens 12 --rank 2"
OWN_POLICY = """format = 1
[[check]]
id = "sign-off"
kind = "{kind}"
penalty = 1
phrases = ["yours most faithfully"]
[[case]]
kind = "question"
messages = ["Are you open?"]
"""


@pytest.fixture(scope="module")
def arguments(tiny_folder):
    def arguments(folder, *more):
        return [*map(str, ["tune", "-o", folder, "--model", tiny_folder, *SMALL.split(), *more])]

    return arguments


@pytest.fixture(scope="module")
def run(arguments, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    assert main(arguments(folder)) == 0
    return folder


@pytest.fixture
def refused(capsys):
    def refused(arguments):
        assert main([*map(str, arguments)]) == 2
        return capsys.readouterr().err

    return refused


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def a_hub_that_answers(status):
    """With None, it hangs up."""

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            if status:
                self.send_error(status)

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_run_leaves_four_arms_its_stages_and_a_grid(run):
    report = json.loads((run / "report.json").read_text())
    assert report["format"] == 1
    assert list(report["arms"]) == ["base", "prompted", "tuned", "tuned_prompted"]
    assert {(a["trained"]["n"], a["held_out"]["n"]) for a in report["arms"].values()} == {(4, 1)}
    steps = {name: stage["steps"] for name, stage in report["stages"].items()}
    assert steps == {"decisions": 3, "supervised": 2, "reinforcement": 2}
    rows = Journal(run / "replies.jsonl").records
    assert {row["kind"] for row in rows if row["set"] == "held_out"} == {"renewal"}
    assert len(rows) == 20 and "What each stage added" in (run / "report.html").read_text()
    assert (run / "reinforcement/grid.html").read_text().count("<i ") == 256


def test_the_cards_code_in_plain_peft_gives_the_reply_that_the_command_does(
    run, capsys, monkeypatch
):
    monkeypatch.chdir(run)
    card, plain = (run / "adapter/README.md").read_text(), {}
    exec(re.search(r"```python\n(.*?)```", card, re.DOTALL)[1], plain)
    case = plain["case"]
    facts = [
        f"--fact={n}={v}" for n, v in reversed([("kind", case["kind"]), *case["facts"].items()])
    ]
    assert main(["reply", str(run), case["message"], *facts]) == 0
    reply, _, grade = capsys.readouterr().out.rpartition("\n\n")
    assert reply and reply == re.sub("[\x00-\x09\x0b-\x1f\x7f]", "?", plain["reply"].strip())
    assert "not compliant" in grade and "Raise --max-tokens" in grade
    assert all(w.any() for w in load_file(run / "adapter/adapter_model.safetensors").values())


def test_what_is_trained_on_is_the_prompt_of_policy_messages(
    arguments, tmp_path, monkeypatch, tiny
):
    from policylab.kit.backends.local.backend import LocalLearner

    prompts, update = [], LocalLearner.update

    def noting(learner, data, *rest):
        prompts.extend(tiny.model.renderer.decode(datum.prompt) for datum in data)
        return update(learner, data, *rest)

    monkeypatch.setattr(LocalLearner, "update", noting)
    rows = [{"kind": "late", "days_late": n, "message": f"Order {n}?"} for n in range(1, 30)]
    (cases := tmp_path / "cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert main(arguments(tmp_path / "run", "--cases", cases, "--steps", 1)) == 0
    policy, renderer = policylab.load_policy("larkfield"), tiny.model.renderer
    measured = {r["message"] for r in Journal(tmp_path / "run/replies.jsonl").records}
    assert measured and len(prompts) > 100
    for prompt in prompts:
        message, days = re.search(r"message: (.*)\nkind: late\ndays_late: (\d+)", prompt).groups()
        messages = policy.messages({"days_late": days, "message": message})
        assert prompt == renderer.decode(renderer.prompt(messages)) and message not in measured


@pytest.mark.parametrize(
    ("file", "nth"),
    [
        ("decisions/steps.jsonl", 2),
        pytest.param("reinforcement/answers.jsonl", 20, marks=pytest.mark.slow),
        pytest.param("supervised/steps.jsonl", 3, marks=pytest.mark.slow),
        pytest.param("evaluation/answers.jsonl", 7, marks=pytest.mark.slow),
    ],
)
def test_a_run_that_was_killed_ends_as_one_that_was_not(
    run, arguments, tmp_path, refused, file, nth
):
    with killed_before(file, nth):
        main(arguments(tmp_path))
    assert "has not finished" in refused(["reply", tmp_path, "Hi"])
    assert main(arguments(tmp_path)) == 0
    weights = (load_file(each / "adapter/adapter_model.safetensors") for each in (tmp_path, run))
    found, expected = weights
    assert all((found[name] - expected[name]).abs().max() < 1e-6 for name in expected)
    assert (tmp_path / "replies.jsonl").read_text() == (run / "replies.jsonl").read_text()


@pytest.mark.slow
def test_a_process_that_is_killed_resumes_and_none_can_share_its_folder(
    arguments, tmp_path, refused, monkeypatch
):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # Threads only slow a tiny model on a busy machine.
    given = arguments(tmp_path, "--decision-steps", 200)
    with subprocess.Popen([sys.executable, "-m", "policylab", *given]) as process:
        while process.poll() is None and not (tmp_path / "decisions/steps.jsonl").exists():
            time.sleep(0.05)
        assert "still running" in refused(given)
        process.kill()
    again = helpers.policylab(*given)
    assert (
        again.returncode == 0 and "going on after step" in again.stderr and "left)" in again.stderr
    )
    steps = [each.get("step") for each in Journal(tmp_path / "decisions/steps.jsonl").records]
    assert steps == [*range(1, 201), None]


def test_no_other_run_and_no_other_folder_is_written_over(run, arguments, tmp_path, refused):
    before = contents(run)
    assert "Changed: --seed, --steps." in refused(arguments(run, "--seed", 1, "--steps", 3))
    (own := tmp_path / "own.toml").write_text(DEFAULT_POLICY.read_text().replace("<= 30", "<= 20"))
    assert 'the policy\'s case "return"' in refused(arguments(run, "--policy", own))
    assert main(arguments(run)) == 0 and contents(run) == before
    assert "not an empty folder" in refused(arguments(tmp_path))
    assert list(tmp_path.iterdir()) == [own]


def test_with_no_examples_the_writer_or_the_model_writes_them_or_the_checks_are_named(
    arguments, tmp_path, refused, monkeypatch
):
    monkeypatch.setattr("policylab.kit.tasks.replies.supervised.demonstrations.ENOUGH", 1)
    given = arguments(tmp_path / "run", "--policy", policy := tmp_path / "own.toml", "--steps", 0)
    policy.write_text(OWN_POLICY.format(kind="require"))
    said = refused(given)
    assert (
        "none of the model's 64 replies" in said and "sign-off (" in said and "--examples" in said
    )
    assert not list(tmp_path.rglob("steps.jsonl"))
    policy.write_text(OWN_POLICY.format(kind="forbid"))
    assert main(arguments(tmp_path / "composed", "--policy", policy, "--steps", 0)) == 0
    assert "the policy's examples" in (tmp_path / "composed/report.json").read_text()
    monkeypatch.setattr("policylab.pretrain.writer.compose.MOST_CHECKS", 0)
    assert main(given) == 0
    report = json.loads((tmp_path / "run/report.json").read_text())
    assert "of the prompted model" in report["examples"] and list(report["stages"]) == [
        "supervised"
    ]
    tuned = report["arms"]["tuned"]
    assert (tuned["trained"]["decision_right"], tuned["held_out"]["n"]) == (None, 0)


def test_a_teams_examples_are_learned_and_a_policy_too_long_to_prompt_is_left_out(
    arguments, tmp_path
):
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello to you."}]
    (examples := tmp_path / "ours.jsonl").write_text(json.dumps({"messages": turns}))
    short = write_tiny_model(tmp_path / "short", max_position_embeddings=250)
    more = "--examples", examples, "--model", short, "--steps", 0, "--supervised-steps", 5
    assert main(arguments(tmp_path / "run", *more)) == 0
    losses = [r["loss"] for r in Journal(tmp_path / "run/supervised/steps.jsonl").records[:5]]
    assert losses == sorted(losses, reverse=True)
    report = json.loads((tmp_path / "run/report.json").read_text())
    assert [arm["trained"]["n"] for arm in report["arms"].values()] == [4, 0, 4, 0]


def test_what_would_stop_a_run_is_refused_before_it_has_a_folder(
    arguments, tmp_path, refused, monkeypatch
):
    def cause(*more):
        said = refused(arguments(tmp_path / "run", *more))
        assert not (tmp_path / "run").exists()
        return said

    assert "no chat template" in cause("--model", write_tiny_model(tmp_path / "raw", template=None))
    assert "no config.json" in cause("--model", tmp_path)
    assert "no such folder" in cause("--model", tmp_path / "a/b")
    assert "PyTorch finds no tpu" in cause("--device", "tpu")
    assert "policylab transcripts" in cause("--examples", tmp_path / "none.jsonl")
    (no_cases := tmp_path / "own.toml").write_text("format = 1")
    assert "--cases FILE" in cause("--policy", no_cases)
    (write_tiny_model(tmp_path / "torn") / "model.safetensors").write_bytes(b"torn")
    assert "weights cannot be loaded" in cause("--model", tmp_path / "torn")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1e6))
    assert "the disk is too full" in cause()
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=2e8))
    assert "too little memory" in cause()
    monkeypatch.setattr("policylab.cli.console.find_spec", lambda name: name != "peft")
    assert "the `tune` extra, for peft" in cause()


def test_memory_that_runs_out_in_a_step_is_named(arguments, tmp_path, refused, monkeypatch):
    import torch

    monkeypatch.setattr(
        "policylab.kit.backends.local.backend.backward", lambda *_: torch.empty(2**58)
    )
    assert "the memory ran out" in refused(arguments(tmp_path))


@pytest.mark.parametrize(
    ("status", "cause"),
    [(401, "has no such model"), (404, "has no such model"), (None, "cannot be reached")],
)
def test_an_unknown_name_and_no_network_are_told_apart(
    arguments, tmp_path, refused, monkeypatch, status, cause
):
    with a_hub_that_answers(status) as url:
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", url)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
        assert cause in refused(arguments(tmp_path / "run", "--model", "larkfield/none"))


def test_reply_refuses_a_wrong_fact_and_an_adapter_that_peft_would_pass_over(
    run, tmp_path, refused
):
    assert 'Did you mean "days_late"?' in refused(["reply", run, "Hi", "--fact", "day_late=3"])
    assert "not a folder that" in refused(["reply", tmp_path, "Hi"])
    file = shutil.copytree(run, tmp_path / "run") / "adapter/adapter_model.safetensors"
    save_file({f"other.{name}": value for name, value in load_file(file).items()}, file)
    assert "does not fit" in refused(["reply", tmp_path / "run", "Hi"])
