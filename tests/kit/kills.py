from contextlib import contextmanager
from unittest.mock import patch

import pytest

from policylab.kit.core.journal import Journal


class Killed(BaseException):
    pass


@contextmanager
def killed_before(file, nth):
    """The back end has done the work, and the process dies before that is written down."""
    add = Journal.add

    def dying(journal, **record):
        if journal.path.match(file) and len(journal.records) == nth - 1:
            raise Killed
        return add(journal, **record)

    with patch.object(Journal, "add", dying), pytest.raises(Killed):
        yield
