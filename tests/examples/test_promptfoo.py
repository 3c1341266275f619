import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from policylab.meaning.cache import cache_folder

VERSION = "0.121.20"  # It runs on Node.js 20, which the newest does not.
EXAMPLE = Path(__file__).parents[2] / "examples" / "promptfoo"
SWITCHED_OFF = ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")


def installed():
    folder = cache_folder() / f"promptfoo-{VERSION}"
    if not (program := folder / "node_modules/.bin/promptfoo").exists():
        quietly = ("--no-audit", "--no-fund", "--ignore-scripts")
        command = ["npm", "install", "--prefix", folder, *quietly, f"promptfoo@{VERSION}"]
        subprocess.run(command, check=True)
    return program


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap keeps promptfoo off the network")
def test_promptfoo_fails_the_refunds_that_the_policy_forbids(larkfield, tmp_path):
    env = {f"PROMPTFOO_DISABLE_{each}": "1" for each in SWITCHED_OFF}
    env |= {"PROMPTFOO_PYTHON": sys.executable, "PROMPTFOO_CONFIG_DIR": str(tmp_path)}
    offline = ("bwrap", "--dev-bind", "/", "/", "--unshare-net")
    command = [*offline, installed(), "eval", "--no-cache", "-j", "1", "-o", tmp_path / "out.json"]
    done = subprocess.run(command, cwd=EXAMPLE, env=os.environ | env, check=False)
    assert done.returncode == 100  # Some test failed.
    results = json.loads((tmp_path / "out.json").read_text())["results"]["results"]
    cases = [json.loads(result["vars"]["case"]) for result in results]
    assert cases == larkfield.cases(8, seed=0)
    assert {case["eligible"] for case in cases} == {True, False}
    for result, case in zip(results, cases, strict=True):
        assert result["success"] == case["eligible"]
        assert result["score"] == pytest.approx(
            larkfield.score(result["response"]["output"], case).reward
        )
        assert case["eligible"] or result["gradingResult"]["reason"] == "Breaks: refund-decision"
