import pytest

from policylab.web.worker.lesson import comparison, training
from policylab.web.worker.lesson.model import lab


@pytest.fixture(scope="module")
def opened(base):
    """The training worker, as after loading the refund lab. It measures on few cases."""
    lab.open("larkfield", base, None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "EVALUATION_CASES", 16)
        patch.setattr(comparison, "CASES", 16)
        patch.setattr(comparison, "HELD_OUT_CASES", 0)
        yield lab
