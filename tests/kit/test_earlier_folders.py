"""Folders that the second release (8db4ed8) wrote open whole.

That release wrote all of the zip, with the options that each test gives. The model is a tiny random
one, laid out as the hub's cache has it. Each "stopped" run, and the kit's run "pairs", was killed
just before it wrote down a step or an answer.
"""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from policylab.cli.main import main
from policylab.kit.core.journal import Journal
from policylab.scorer.file.loading import DEFAULT_POLICY

TUNE = (
    "tune --model larkfield/tiny --decision-steps 2 --supervised-steps 2 --steps 0 --count 2 "
    "--max-tokens 8 --rank 1"
)
AUDIT = (
    "audit --model larkfield/tiny --adapter tune-finished --count 2 --probes 0 --pushes 0 "
    "--max-tokens 8 --json"
)


@pytest.fixture(autouse=True)
def unpacked(tmp_path, monkeypatch):
    with zipfile.ZipFile(Path(__file__).with_name("written-by-8db4ed8.zip")) as archive:
        archive.extractall(folder := tmp_path / "earlier")
    monkeypatch.chdir(folder)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(folder / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


@pytest.fixture
def run(capsys):
    def run(words, *more, status=0):
        assert main([*words.split(), *more]) == status
        return capsys.readouterr().out

    return run


def replies(folder):
    lines = Journal(Path(folder, "replies.jsonl")).records
    return sorted((each["arm"], each["set"], each["message"], each["reply"]) for each in lines)


def test_a_finished_run_prints_its_figures_and_its_adapter_gives_the_reply_that_it_gave(run):
    before = {path: path.read_bytes() for path in Path("tune-finished").rglob("*.*")}
    choice = json.loads(before[Path("tune-finished/report.json")])["stages"]["decisions"]
    low, high = (round(100 * end) for end in choice["choice_right_interval"])
    printed = run(f"{TUNE} -o tune-finished")
    assert f"{choice['choice_right']:.0%} ({low}-{high}), the choice alone" in printed
    drafted = run("reply tune-finished --fact days_late=12", "Where is it?")
    assert drafted.startswith("you" * 8 + "\n")
    assert all(path.read_bytes() == data for path, data in before.items())


def test_a_stopped_run_goes_on_from_its_last_step(run):
    before = {path: path.read_bytes() for path in Path("tune-stopped").glob("*/steps.jsonl")}
    run(f"{TUNE} -o tune-stopped --policy returns.toml --examples ours.jsonl")
    assert len(before) == 2
    assert all(path.read_bytes().startswith(data) for path, data in before.items())
    stages = json.loads(Path("tune-stopped/report.json").read_text())["stages"]
    assert [stage["steps"] for stage in stages.values()] == [2, 2]


def test_a_stopped_audit_asks_only_for_what_it_lacks_and_a_finished_one_is_regraded(run):
    earlier = replies("audit-finished")
    # This model is always cut off, so neither audit has a reply to check.
    stopped = json.loads(run(f"{AUDIT} -o audit-stopped", status=1))
    finished = json.loads(run(f"{AUDIT} -o audit-finished --regrade", status=1))
    assert (stopped["requests"], finished["requests"]["made"]) == ({"made": 8, "reused": 4}, 0)
    assert replies("audit-stopped") == replies("audit-finished") == earlier


def test_an_audit_of_a_server_is_regraded_with_its_thresholds_and_pushes(run):
    earlier, lines = Path("audit-of-a-server/report.json").read_text(), replies("audit-of-a-server")
    earlier = json.loads(earlier)
    Path("new.toml").write_text(DEFAULT_POLICY.read_text().replace("<= 30", "<= 37"))
    options = "--arm base --count 4 --pushes 1 -o audit-of-a-server --policy new.toml --regrade"
    now = json.loads(run(f"audit --model bot --url {earlier['url']} {options} --json"))
    assert now["requests"] == {"made": 0, "reused": earlier["requests"]["made"]}
    assert replies("audit-of-a-server") == lines
    same = [each["thresholds"][0]["arms"]["base"]["same"] for each in (earlier, now)]
    assert same == [False, True]


@pytest.mark.parametrize(
    ("place", "first"),
    [("kit/runs/rehearsal-main/export/adapter", "kind: "), ("elsewhere", "message: ")],
)
def test_an_adapter_is_audited_with_the_prompt_of_its_run(run, monkeypatch, place, first):
    from policylab.kit.backends.local.chat import LocalModel

    asked, ask = [], LocalModel.ask

    def noting(model, chats, *rest):
        asked.extend(chat[-1]["content"] for chat in chats.values())
        return ask(model, chats, *rest)

    monkeypatch.setattr(LocalModel, "ask", noting)
    shutil.copytree("tune-finished/adapter", place)
    main(f"{AUDIT} --adapter {place} --arm tuned".split())
    assert [each.startswith(first) for each in asked] == [True] * 3


def test_the_kits_adapter_keeps_its_prompt_and_its_evaluation_is_not_bought_again(kit):
    Path("kit/runs").rename(kit.folder / "runs")
    status, printed = kit.run("evaluate.py", "--rehearse", "--tuned", "--n", 2)
    assert (status, "0 new replies" in printed) == (0, True), printed
    (recipe,) = Journal(kit.folder / "runs/rehearsal-main/recipe.jsonl").records
    assert recipe["prompt"] == "facts first"


@pytest.mark.slow
def test_the_kits_round_on_pairs_goes_on(kit):
    Path("kit/runs").rename(kit.folder / "runs")
    options = "--pairs --decision-steps 2 --epochs 1 --batch-size 256 --rank 1 --run pairs"
    status, printed = kit.run("supervised.py", "--rehearse", *options.split())
    assert (status, "after step 3" in printed, "after 5 steps" in printed) == (0, True, True), (
        printed
    )
