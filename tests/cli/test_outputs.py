"""No command writes over what it reads."""

import shutil
from pathlib import Path

import pytest

from policylab.cli.main import main
from policylab.pretrain import CORPORA
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import DEFAULT_POLICY
from policylab.static import DEFAULT_BASE
from policylab.web.site.build import write_site
from tests.reports.test_outputs import a_disk_that_fills_at, everything

OLD, NEW = "app-000000000000", "app-111111111111"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("command", "original"),
    [
        ("pretrain --steps 1 --policy", DEFAULT_POLICY),
        ("pretrain --steps 1 --corpus", CORPORA / "larkfield.toml"),
        ("train --steps 1 --policy", DEFAULT_POLICY),
        ("train --steps 1 --base", DEFAULT_BASE),
    ],
)
def test_an_input_is_refused_as_the_output(command, original, capsys):
    shutil.copy(original, "given")
    Path("link").hardlink_to("given")
    assert main([*command.split(), "given", "-o", "link"]) == 2
    assert "link: this is one of the inputs" in capsys.readouterr().err
    assert Path("link").read_bytes() == original.read_bytes()


def test_an_adapter_is_not_poured_among_the_results(capsys):
    assert main(["train", "--steps", "1", "-o", "-"]) == 2
    assert "Name a file" in capsys.readouterr().err and not everything()


def test_a_build_that_fails_leaves_the_earlier_site_and_one_that_would_delete_its_input_is_refused():
    write_site({"index.html": b"old", f"{OLD}/own.npz": b"base"}, Path("site"))
    before, new = everything(), {"index.html": b"new", f"{NEW}/own.npz": b"x" * 2_000}
    with pytest.raises(OSError, match=NEW), a_disk_that_fills_at(1_000):
        write_site(new, Path("site"))
    with pytest.raises(InputError, match="would delete this input"):
        write_site(new, Path("site"), [Path("site", OLD, "own.npz")])
    assert everything() == before
    write_site(new, Path("site"))
    write_site(new, Path("site"))
    assert everything() == {Path("site", name): data for name, data in new.items()}
