import pytest

from policylab.kit.tasks.terminal.machine.sandbox import require_sandbox
from policylab.scorer.errors import InputError


@pytest.fixture(scope="session")
def sandboxed():
    """`python dev.py test` installs what it can, and the summary names each test that did not run."""
    try:
        require_sandbox()
    except InputError as error:
        pytest.skip(f"THE SANDBOX TESTS DID NOT RUN. {error}")
