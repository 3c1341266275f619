import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

from policylab.engine.checkpoint import load_base
from policylab.scorer import load_policy
from policylab.scorer.policy_file import DEFAULT_POLICY
from policylab.static import DEFAULT_BASE

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=150)
settings.register_profile("fuzz", deadline=None, database=None, max_examples=5_000)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the slow tests too")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture(scope="session")
def larkfield():
    return load_policy(DEFAULT_POLICY)


@pytest.fixture(scope="session")
def base():
    return load_base(DEFAULT_BASE)
