"""A run folder that the first release (e0f8274) left half-way goes on, and buys nothing twice.

That release's kit wrote the zip, against its own loopback server, whose checkpoints are in it too.
Each training script ran with the options that its test gives and was killed as it sent an update, so it had
bought that step's replies. evaluate.py ran to its end.
"""

import zipfile
from pathlib import Path

import numpy as np


def unpack(kit):
    with zipfile.ZipFile(Path(__file__).with_name("half-way-0.1.0.zip")) as archive:
        archive.extractall(kit.folder)
    (kit.folder / "server").rename(kit.folder.parent / "server")


def resume(kit, stage, command):
    """Gives what was printed, having checked that every file was only added to."""
    folder = kit.folder / "runs/main" / stage
    before = {path: path.read_bytes() for path in folder.glob("*.jsonl")}
    status, printed = kit.run(*command.split(), "--yes")
    assert status == 0, printed
    assert before
    assert all(path.read_bytes().startswith(data) for path, data in before.items())
    return printed


def test_training_goes_on_with_the_replies_that_were_bought(kit, server):
    unpack(kit)
    options = "--steps 3 --replies 4 --group-size 2 --rank 1 --base-penalty"
    assert "Going on after step 2" in resume(kit, "train", f"train.py {options}")
    *steps, final = kit.journal("steps")
    assert [step["step"] for step in steps] == [1, 2, 3]
    assert (server.routes.count("asample"), server.routes.count("forward_backward")) == (0, 1)
    assert np.load(server.backend.file_of(final["state"]))["steps"] == 3
    assert not any(server.backend.file_of(step["state"]).exists() for step in steps)


def test_a_supervised_round_goes_on_and_an_evaluation_is_not_bought_again(kit, server):
    unpack(kit)
    assert "0 new replies" in resume(kit, "evaluate", "evaluate.py --n 2")
    assert server.routes == []
    resume(kit, "supervised", "supervised.py --epochs 1 --batch-size 2 --rank 1")
    final = kit.journal("steps", "supervised")[-1]
    assert server.routes.count("forward_backward") == 1
    assert np.load(server.backend.file_of(final["state"]))["steps"] == 2
