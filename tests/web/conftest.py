import pytest

from policylab.web.worker import candidate, trainer
from policylab.web.worker.lab import lab


@pytest.fixture(scope="module")
def opened(base):
    """The training worker, as after loading the refund lab. It measures on few cases."""
    lab.open("larkfield", base, None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trainer, "EVALUATION_CASES", 16)
        patch.setattr(candidate, "CASES", 16)
        patch.setattr(candidate, "HELD_OUT_CASES", 0)
        yield lab
