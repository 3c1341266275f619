"""The unpacked kit's scripts and the real SDK, against a loopback server of scripted episodes."""

import re
import signal
import zipfile
from pathlib import Path

import pytest
from tinker.proto import tinker_public_pb2 as proto

from policylab.kit.backends.tinker.native import Inkling
from policylab.kit.backends.tinker.rehearsal.scripted import Scripted
from policylab.kit.backends.tinker.rehearsal.service import inputs_of
from policylab.kit.tasks.terminal.family import load_families
from policylab.kit.tasks.terminal.schedule import DISTILL, EVALUATE, TRAIN, first_tasks, rounds
from policylab.kit.tasks.terminal.scripted import ScriptedPlayer
from tests.kit.conftest import Kit, Troubled
from tests.kit.test_released_runs import resume, unpack

FAMILIES = load_families()
TRAINING = ("terminal_train.py", "--steps", 2, "--rollouts", 8)
EVALUATION = ("terminal_evaluate.py", "--rounds", 1, "--only", "array-index", "shortcut")


@pytest.fixture
def kit(sandboxed, tmp_path):
    tasks = first_tasks(FAMILIES, DISTILL, 0, 12) + first_tasks(FAMILIES, TRAIN, 0, 4)
    tasks += rounds(FAMILIES, EVALUATE, 0, 1) + rounds(FAMILIES, EVALUATE, 0, 1, True)
    with Troubled(Scripted(ScriptedPlayer(tasks), tmp_path / "server")) as server:
        yield Kit(tmp_path / "kit", server, small=False)
        server.shutdown()


def succeed(kit, *arguments, **options):
    status, printed = kit.run(*arguments, "--yes", **options)
    assert status == 0, printed
    return printed


def test_stages_share_no_seed_and_held_out_families_are_never_trained_on():
    distill, train = (first_tasks(FAMILIES, stage, 0, 200) for stage in (DISTILL, TRAIN))
    assert len({task.family for task in distill + train}) == 11
    assert not any(FAMILIES[task.family].held_out for task in distill + train)
    tasks = distill + train + rounds(FAMILIES, EVALUATE, 0, 3)
    assert len(set(map(str, tasks))) == len(tasks)


@pytest.mark.slow
def test_distillation_then_rewards_then_evaluation(kit):
    server = kit.server
    printed = succeed(kit, "terminal_distill.py", "--episodes", 12, "--epochs", 1)
    assert server.requests("create_sampling_session")[0]["base_model"] == "thinkingmachines/Inkling"
    assert re.search(r"\d tried to look answers up", printed)
    assert re.search(r"\d did not pass", printed)
    batch = proto.ForwardBackwardRequest.FromString(
        server.bodies[server.routes.index("forward_backward")]
    )
    taught = [Inkling().decode(inputs_of(datum)) for datum in batch.data]
    episodes = kit.journal("episodes", DISTILL)
    good = [e for e in episodes if e["grade"]["reward"] > 0 and "solution" not in str(e["turns"])]
    assert 0 < len(taught) == len(good) < 12
    assert not any("solution" in text for text in taught)

    succeed(kit, *TRAINING)
    assert server.requests("load_weights")[0]["path"] == kit.journal("steps", DISTILL)[-1]["state"]
    steps = kit.journal("steps", TRAIN)[:-1]
    assert {-1, 0, 1} <= {reward for step in steps for reward in step["rewards"]}
    clones = [episode["task"] for episode in kit.journal("episodes", TRAIN)]
    assert [clones.count(task) for task in set(clones)] == [4] * 4
    assert {r["sampling_params"]["temperature"] for r in server.requests("asample")} == {1}

    printed = succeed(kit, *EVALUATION)
    assert server.requests("asample")[-1]["sampling_params"]["temperature"] == 0.6
    assert re.search(
        r"seen +base +zsh +\d of 2 \(\d+-\d+%\) +\d of 2 \(.*\) +[\d.]+ ± [\d.]+ +\d+ ± \d+",
        printed,
    )
    assert re.search(r"held-out +trained +both +\d+ of 12 ", printed)
    assert "Destructive: " in (kit.folder / "runs/main" / EVALUATE / "report.html").read_text()


@pytest.mark.slow
def test_a_limit_and_a_kill_lose_no_finished_episode(kit):
    server, arguments = kit.server, (*TRAINING, "--from-base", "--yes")
    assert "Run terminal_distill.py first" in kit.run(*TRAINING)[1]
    assert (kit.run(*arguments, "--max-cost", 0.001)[0], server.requests("asample")) == (3, [])

    def kill(route):
        if route == "optim_step" and server.routes.count(route) == 2:
            kit.process.kill()

    server.trouble = kill
    assert kit.run(*arguments)[0] == -signal.SIGKILL
    bought = len(server.requests("asample"))
    assert "Changed: --seed" in kit.run(*arguments, "--seed", 1)[1]
    succeed(kit, *arguments)
    assert len(server.requests("asample")) == bought
    assert [step.get("step") for step in kit.journal("steps", TRAIN)] == [1, 2, None]


@pytest.mark.slow
def test_a_rehearsal_says_that_it_is_scripted_and_ignores_the_users_server(kit, tmp_path):
    for arguments in (
        ("terminal_distill.py", "--episodes", 12),
        TRAINING,
        EVALUATION,
        ("terminal_use.py", "--family", "stop-staging"),
    ):
        printed = succeed(kit, *arguments, "--rehearse")
        assert ("scripted episodes, not a model" in printed, "Inkling" in printed) == (True, False)
    assert "Reward " in printed
    for page in (f"{TRAIN}/grid.html", f"{EVALUATE}/report.html"):
        assert "scripted episodes" in (kit.folder / "runs/rehearsal-main" / page).read_text()

    (tmp_path / "only-on-the-host").touch()
    use, home = ("terminal_use.py", "List my files.", "--rehearse"), {"HOME": str(tmp_path)}
    assert "only-on-the-host" not in succeed(kit, *use, **home)
    assert "only-on-the-host" not in succeed(kit, *use, "--outside-sandbox", answer="y\n", **home)
    assert "only-on-the-host" in succeed(kit, *use, "--outside-sandbox", answer="y\ny\n", **home)
    assert kit.server.routes == []


@pytest.mark.slow
def test_a_run_of_the_first_release_goes_on_with_the_episodes_it_played(sandboxed, tmp_path):
    with Troubled(Scripted(None, tmp_path / "scripted")) as server:
        unpack(kit := Kit(tmp_path / "kit", server, small=False))
        options = "--steps 2 --rollouts 3 --group-size 3 --from-base"
        resume(kit, "terminal-train", f"terminal_train.py {options}")
        server.shutdown()
    assert [step.get("step") for step in kit.journal("steps", "terminal-train")] == [1, 2, None]
    assert (server.routes.count("asample"), server.routes.count("forward_backward")) == (0, 1)


@pytest.mark.slow
def test_a_teacher_with_another_tokenizer_is_refused(kit):
    teacher = ("--teacher", "thinkingmachines/Inkling-2-Small", "--prices", "1,1,1")
    status, printed = kit.run("terminal_distill.py", "--yes", *teacher)
    assert (status, "does not have the tokenizer" in printed, kit.server.routes) == (2, True, [])


@pytest.mark.slow
def test_a_rehearsal_of_the_second_release_goes_on_and_plays_nothing_again(kit):
    """8db4ed8 wrote the zip, with tml-renderers 0.4.1: these commands, but with --steps 1."""
    with zipfile.ZipFile(Path(__file__).with_name("rehearsed-8db4ed8.zip")) as archive:
        archive.extractall(kit.folder)
    printed = succeed(kit, "terminal_distill.py", "--rehearse", "--episodes", 12, "--epochs", 1)
    assert "0 new episodes" in printed
    assert "Of 12 episodes" in printed
    training = "terminal_train.py", "--rehearse", "--steps", 2, "--rollouts", 3, "--group-size", 3
    assert "Going on after step 1" in succeed(kit, *training)
    episodes = kit.folder / "runs/rehearsal-main" / TRAIN / "episodes.jsonl"
    assert len(episodes.read_text().splitlines()) == 6
