"""Checkpoints are billed, so they are estimated, counted, limited and deleted."""

import pytest

from tests.kit.test_faults import only_the_adapter_is_stored, spent

# Rank 8 on Inkling-Small, at 12 bytes a weight and $0.10 a gigabyte for 30 days.
A_DAY = 528_165_376 * 12 / 1e9 * 0.10 / 30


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
    assert storage(kit) == pytest.approx([A_DAY / 24, 7 * A_DAY])
    assert len(list(server.backend.folder.iterdir())) == 1

    status, printed = kit.train("--max-cost", 0.5, "--keep-days", 10, steps=2)
    assert (status, "EXPIRES after 10 days" in printed) == (0, True), printed
    assert storage(kit) == pytest.approx([A_DAY / 24] * 2 + [10 * A_DAY, 10 * A_DAY / 3])
    assert (spent(kit) < 0.5, "likely to stop" in printed) == (True, False)
    saves = server.requests("save_weights") + server.requests("save_weights_for_sampler")
    lives = [save["ttl_seconds"] // 86_400 for save in saves if save.get("path")]
    assert lives == [7, 7, 10, 10]
    assert only_the_adapter_is_stored(kit)

    assert kit.run("export.py", "--yes", "--max-cost", 0.001)[0] == 3
    status, printed = kit.run("export.py", "--yes", PYTHONWARNINGS="error::FutureWarning")
    assert status == 0, printed
    assert kit.journal("ledger", "export")[-1]["dollars"] == pytest.approx(A_DAY / 3)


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
