import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

from policylab.engine.checkpoint import load_base
from policylab.scorer import load_policy
from policylab.scorer.file.loading import DEFAULT_POLICY
from policylab.static import DEFAULT_BASE

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=150)
settings.register_profile("fuzz", deadline=None, database=None, max_examples=5_000)
settings.load_profile("quick")

# So that neither core is left with a long file at the end. What is not named comes last.
LONGEST_FIRST = (
    "tests/browser/",
    "tests/terminal/test_recipe.py",
    "tests/kit/test_faults.py",
    "tests/engine/",
    "tests/meaning/",
    "tests/terminal/",
    "tests/pretrain/",
    "tests/web/",
    "tests/cli/",
    "",
)


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the slow tests too")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
    items.sort(key=lambda item: [*map(item.nodeid.startswith, LONGEST_FIRST)].index(True))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_a_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_a_skip_in_ci((yield))


def _fail_a_skip_in_ci(report):
    """A test skips only for want of a prerequisite, and CI must not pass without one."""
    in_ci = os.environ.get("CI", "").lower() in ("true", "1")
    if in_ci and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"In CI, a missing prerequisite is a failure. {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def larkfield():
    return load_policy(DEFAULT_POLICY)


@pytest.fixture(scope="session")
def base():
    return load_base(DEFAULT_BASE)
