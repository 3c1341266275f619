"""An engineer's visit."""

import os
import re
import subprocess
import sys
import venv
import zipfile

import pytest
from playwright.sync_api import expect

from policylab.web.site.kit import kit_files
from tests.browser.lab import edit_policy, unfold
from tests.kit.test_rehearsal import compliant


def download_kit(page, folder):
    with page.expect_download() as started:
        page.get_by_test_id("kit-download").click()
    with zipfile.ZipFile(started.value.path()) as archive:
        archive.extractall(folder)


def rehearse(server, python, folder, *commands):
    env = {"TINKER_API_KEY": "tml-x", "TINKER_BASE_URL": server.url, "TINKER_TELEMETRY": "0"}
    for command in commands:
        done = subprocess.run(
            [python, *command.split()],
            cwd=folder,
            env=os.environ | env,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
    print(done.stdout)
    return done.stdout


@pytest.mark.slow
def test_the_zip_holds_the_open_policy_and_rehearses(page, server, tmp_path):
    page.goto(server.url + "#steps=1")
    unfold(page, "How to run it")
    expect(page.locator("#kit-estimate")).to_contain_text("$3.14 at the discounted prices")
    expect(page.locator("#kit-estimate")).to_contain_text("$4.38 in all")
    expect(page.get_by_test_id("kit-download")).to_be_enabled()
    page.locator("#kit-inputs [name=steps]").fill("80")
    expect(page.locator("#kit-estimate")).to_contain_text("$6.27")
    policy = page.locator("#policy-text").input_value().replace("penalty = 6", "penalty = 7")
    edit_policy(page, policy)
    download_kit(page, tmp_path)
    page.close()

    assert (tmp_path / "policy.toml").read_text() == policy
    assert all((tmp_path / name).read_bytes() == data for name, data in kit_files().items())
    commands = "train.py --rehearse --steps 2 --replies 16", "evaluate.py --rehearse --tuned --n 8"
    assert compliant(rehearse(server, sys.executable, tmp_path, *commands), "tuned")


@pytest.mark.slow
def test_in_a_fresh_environment_the_kit_installs_and_rehearses_as_its_readme_says(
    page, server, tmp_path
):
    page.goto(server.url + "#steps=1")
    download_kit(page, tmp_path)
    page.close()
    venv.create(tmp_path / ".venv", with_pip=True)
    python = tmp_path / ".venv/bin/python"
    subprocess.run(
        [python, "-m", "pip", "install", "-q", "-r", "requirements.txt"], cwd=tmp_path, check=True
    )
    commands = re.findall(
        r"^    python (\w+\.py [^#\n]*)", (tmp_path / "README.md").read_text(), re.MULTILINE
    )
    printed = rehearse(server, python, tmp_path, *commands)
    assert len(commands) == 4
    assert compliant(printed, "tuned")[1] > compliant(printed, "base")[2]
    rehearse(server, python, tmp_path, "-c __import__('tml_renderers.renderers')")
