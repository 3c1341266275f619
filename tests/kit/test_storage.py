"""Checkpoints are billed, so they are estimated, counted, limited and deleted."""

import json

import numpy as np
import pytest

from policylab.kit.backends.tinker.ledger import Ledger, LimitReachedError
from tests.kit.test_faults import only_the_adapter_is_stored, spent

# Rank 8 on Inkling-Small, at 12 bytes a weight and $0.10 a gigabyte for 30 days.
A_DAY = 528_165_376 * 12 / 1e9 * 0.10 / 30
A_COPY = A_DAY / 3 / 24  # The weights alone, deleted within the hour.


def weights(server, path):
    return np.load(server.backend.file_of(path))["values"].tolist()


def at_home(kit, name):
    (file,) = kit.folder.glob(f"runs/main/train/adapter-{name}-*/*.npz")
    return np.load(file)["values"].tolist()


def lives(server):
    asked = zip(server.routes, server.bodies, strict=True)
    return [json.loads(body)["ttl_seconds"] for route, body in asked if route.endswith("/ttl")]


def storage(kit):
    entries = {entry["entry"]: entry for entry in kit.journal("ledger")}.values()
    return [entry["dollars"] for entry in entries if "gigabytes" in entry]


def test_under_a_limit_nothing_is_stored_for_ever_and_all_of_it_is_counted(kit, server):
    status, printed = kit.train("--max-cost", 0.1)
    assert (status, server.routes) == (3, [])  # The tokens would fit, but no checkpoint would.
    assert "$0.85 is for storing checkpoints, taken to be 6.3 GB" in printed
    assert "likely to stop before its end" in printed

    status, printed = kit.train("--max-cost", 0.5, steps=2)
    assert (status, len(kit.journal("steps"))) == (3, 2), printed
    assert "or lower --keep-days" in printed
    assert "the checkpoint of step 2 EXPIRES" in printed
    assert storage(kit) == pytest.approx([A_DAY / 24, 7 * A_DAY, A_COPY])
    assert len(list(server.backend.folder.iterdir())) == 1
    assert at_home(kit, "step-2") == weights(server, kit.journal("steps")[-1]["state"])

    del server.routes[:], server.bodies[:]
    status, printed = kit.train("--max-cost", 0.5, "--keep-days", 10, steps=2)
    assert (status, "copy expires after 10 days" in printed) == (0, True), printed
    kept = [10 * A_DAY, 10 * A_DAY / 3]
    assert storage(kit) == pytest.approx([A_DAY / 24, A_DAY / 24, A_COPY, *kept, A_COPY])
    assert (spent(kit) < 0.5, "likely to stop" in printed) == (True, False)
    assert at_home(kit, "final") == weights(server, kit.journal("steps")[-1]["state"])
    saves = server.requests("save_weights") + server.requests("save_weights_for_sampler")
    assert [save.get("ttl_seconds") for save in saves] == [None, None]
    last = [route.split("/")[0] if "file/" in route else route[-3:] for route in server.routes]
    assert [each for each in last if each in ("file", "ttl")] == ["file", "ttl", "ttl"]
    assert lives(server) == [10 * 86_400] * 2
    assert only_the_adapter_is_stored(kit)

    del server.routes[:], server.bodies[:]
    assert (kit.run("export.py", key="")[0], server.routes) == (0, [])
    assert (kit.folder / "runs/main/export/adapter/rehearsal-adapter.npz").is_file()


def test_the_limit_is_on_all_of_a_runs_scripts_together(kit, server):
    assert kit.train(steps=1)[0] == 0
    assert (lives(server), spent(kit)) == ([], pytest.approx(0.86, abs=0.02))
    del server.routes[:], server.bodies[:]
    status, printed = kit.run("export.py", "--yes", "--max-cost", 0.5)
    assert (status, server.routes) == (3, []), printed
    status, printed = kit.run(
        "export.py", "--yes", "--max-cost", 1, PYTHONWARNINGS="error::FutureWarning"
    )
    assert status == 0, printed
    assert kit.journal("ledger", "export")[-1]["dollars"] == pytest.approx(A_COPY)
    assert [path.name for path in (kit.folder / "runs/main/export").glob("*/*")] == [
        "rehearsal-adapter.npz"
    ]


def test_two_stages_that_run_at_once_share_the_limit_and_another_run_does_not(tmp_path):
    train, evaluate, other = (
        Ledger(tmp_path / name / "ledger.jsonl", 1) for name in ("a/train", "a/evaluate", "b/train")
    )
    first = train.reserve_storage("one", "model", 0, 0.6)
    other.reserve_storage("one", "model", 0, 0.9)
    with pytest.raises(LimitReachedError, match=r"\$0\.6000 is spent"):
        evaluate.reserve_storage("two", "model", 0, 0.6)
    train.amend(first, dollars=0.3)
    evaluate.reserve_storage("two", "model", 0, 0.6)
    assert (train.allows(0.09), train.allows(0.11)) == (True, False)


@pytest.mark.parametrize(
    "broken", ["file/", pytest.param("save_weights_external", marks=pytest.mark.slow)]
)
def test_an_adapter_that_cannot_be_downloaded_does_not_expire(kit, server, broken):
    server.trouble = lambda route: 404 if route.startswith(broken) else None
    status, printed = kit.train("--max-cost", 2, steps=1)
    assert (status, "does NOT expire" in printed, lives(server)) == (0, True, []), printed
    assert not list(kit.folder.glob("runs/main/train/adapter*"))
    server.trouble = lambda route: None
    assert kit.train("--max-cost", 2, steps=1)[0] == 0
    assert at_home(kit, "final") == weights(server, kit.journal("steps")[-1]["state"])
    assert lives(server) == [30 * 86_400] * 2


@pytest.mark.parametrize("status", [404, pytest.param(400, marks=pytest.mark.slow)])
def test_a_checkpoint_that_cannot_be_deleted_stays_counted_in_full(kit, server, status):
    server.trouble = lambda route: status if route.startswith("delete/") else None
    code, printed = kit.train("--checkpoint-gb", 30, steps=2)
    assert code == 0, printed
    assert storage(kit) == pytest.approx([0.7, 0.7, 3, 1])


@pytest.mark.slow
def test_one_deletion_that_fails_leaves_nothing_behind(kit, server):
    faults = [400]
    server.trouble = lambda route: route.startswith("delete/") and faults and faults.pop()
    assert (kit.train()[0], faults) == (0, [])
    assert only_the_adapter_is_stored(kit)


@pytest.mark.slow
def test_starting_afresh_in_a_folder_deletes_no_finished_adapter(kit, server):
    assert kit.train(steps=1)[0] == 0
    final = kit.journal("steps")[-1]
    (kit.folder / "runs/main/train/steps.jsonl").unlink()
    assert kit.train(steps=1)[0] == 0
    assert all(server.backend.file_of(final[name]).exists() for name in ("state", "sampler"))
