"""What makes a test run fail."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dev

LACKING = """
import pytest

@pytest.fixture
def sandbox():
    pytest.skip("no sandbox")

def test_by_fixture(sandbox): ...

@pytest.mark.skipif(True, reason="no browser")
def test_by_mark(): ...

def test_that_needs_nothing(): ...
"""


@pytest.mark.parametrize(
    ("ci", "status", "summary"), [("true", 1, "1 passed, 3 errors"), ("", 0, "1 passed, 3 skipped")]
)
def test_a_missing_prerequisite_fails_in_ci_and_skips_elsewhere(tmp_path, ci, status, summary):
    shutil.copy(Path(__file__).with_name("conftest.py"), tmp_path)
    (tmp_path / "test_lacking.py").write_text(LACKING)
    (tmp_path / "test_library.py").write_text("import pytest\npytest.importorskip('no_such_one')")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-rEs", "--continue-on-collection-errors"],
        cwd=tmp_path,
        env=os.environ | {"CI": ci, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, summary in done.stdout) == (status, True), done.stdout
    assert all(why in done.stdout for why in ("no sandbox", "no browser", "no_such_one"))


@pytest.mark.parametrize("failing", ["ruff", "mypy", "pytest"])
def test_any_check_can_fail_the_run_though_they_run_side_by_side(monkeypatch, capfd, failing):
    def run(command, stdout, **_):
        if failing in command:
            os.write(stdout.fileno() if stdout else 1, b"what is wrong")
        return 3 * (failing in command)

    monkeypatch.setattr(dev.subprocess, "call", run)
    monkeypatch.setattr(dev, "link_packages", str)
    with pytest.raises(SystemExit, match="3"):
        dev.test()
    assert "what is wrong" in capfd.readouterr().out
