"""Installed outside the checkout, every part of policylab runs."""

import json
import shutil
import subprocess
import sys
import venv
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import version
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from bench import stand_in
from bench.harness import download, site, wait_for_columns

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.slow


def from_a_wheel(folder):
    leave = shutil.ignore_patterns(".*", "*.egg-info", "build", "__pycache__")
    shutil.copytree(ROOT, folder / "source", ignore=leave)
    build = [sys.executable, "-m", "build", "--outdir", folder, folder / "source"]
    subprocess.run(build, check=True, capture_output=True)
    return next(folder.glob("*.whl")).as_uri()


def from_git(_):
    return "git+" + ROOT.as_uri().replace("://", "://localhost", 1)  # Older pips need a host.


@pytest.fixture(scope="module", params=[from_a_wheel, from_git])
def installed(request, tmp_path_factory):
    """With no extra at first."""
    folder = tmp_path_factory.mktemp("installed")
    source, program = request.param(folder), folder / "env/bin/policylab"
    venv.create(folder / "env", with_pip=True)

    def install(extras="", *more):
        pip = [folder / "env/bin/pip", "install", "--quiet", "--no-compile"]
        subprocess.run([*pip, f"policylab{extras} @ {source}", *more], check=True)

    def run(*arguments):
        return subprocess.run([program, *arguments], cwd=folder, capture_output=True, text=True)

    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONPATH", raising=False)
        if request.param is from_git:
            patch.setenv("POLICYLAB_CACHE", str(folder / "empty cache"))
        install()
        yield SimpleNamespace(folder=folder, program=program, install=install, run=run)
    shutil.rmtree(folder / "env")


@contextmanager
def served_by(*command, cwd):
    options = ["--port", "0", "--no-open"]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True, cwd=cwd) as it:
        try:
            yield it.stdout.readline().strip()
        finally:
            it.terminate()


def test_it_builds_the_same_lab_which_works_under_a_sub_path(page, installed):
    assert installed.run("build", "www/class/lab").returncode == 0
    assert (installed.folder / "www/class/lab/index.html").read_bytes() == site()["index.html"]
    handler = partial(SimpleHTTPRequestHandler, directory=installed.folder / "www")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as host:
        Thread(target=host.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{host.server_address[1]}/class/lab/")
        wait_for_columns(page, 3)
        host.shutdown()


def test_its_workbench_reviews_the_sample(page, installed):
    with served_by(installed.program, "workbench", cwd=installed.folder) as url:
        page.goto(url)
        page.get_by_test_id("sample").click()
        expect(page.locator("#batch-status")).to_contain_text("Replies graded: 240.")
        assert "Marta Okafor" in download(page, "Download the report").read_text("utf-8")


def test_it_drafts_a_policy_and_grades_with_the_reader(installed):
    (installed.folder / "rules.md").write_text("Never blame the customer.")
    (installed.folder / "a.csv").write_text("Reply\nYou brought this on yourself.\n")
    assert installed.run("policy", "draft", "rules.md", "-o", "own.toml").returncode == 0
    done = installed.run("grade", "a.csv", "--policy", "own.toml")
    assert (done.returncode, "no-blame" in done.stdout) == (1, True), done.stderr
    assert installed.run("report", "a.csv", "-o", "a.html").returncode == 0


def test_tune_and_audit_name_their_extras_and_run_with_them(installed):
    from tests.kit.test_tune import SMALL
    from tests.kit.tiny import write_tiny_model

    model, few = installed.folder / "tiny", ["--count", "4", "--max-tokens", "12"]
    write_tiny_model(model)
    with stand_in.serving() as server:
        commands = {
            "tune": ["tune", "-o", "run", "--model", model, *SMALL.split()],
            "audit": ["audit", "--model", "bot", "--url", server.url, "--count", "4", "--json"],
        }
        for extra, command in commands.items():
            done = installed.run(*command)
            assert (done.returncode, f"the `{extra}` extra" in done.stderr) == (2, True)
        installed.install("[audit]")
        done = installed.run(*commands["audit"])
        assert json.loads(done.stdout)["arms"]["base"]["trained"]["n"] == 4, done.stderr
    installed.install("[tune]", f"torch=={version('torch').partition('+')[0]}")
    done = installed.run(*commands["tune"])
    assert done.returncode == 0, done.stderr
    done = installed.run("audit", "--model", model, "--adapter", "run", *few, "--json")
    assert json.loads(done.stdout)["arms"]["tuned"]["trained"]["n"] == 4, done.stderr


def test_a_fresh_clone_runs_with_one_command(page, tmp_path):
    subprocess.run(["git", "clone", "--quiet", ROOT, tmp_path], check=True)
    with served_by(sys.executable, "dev.py", "run", cwd=tmp_path) as url:
        page.goto(url)
        wait_for_columns(page, 3)
