"""How any back end fails."""


class BackendError(Exception):
    """The work stopped, and can be taken up again. `status` is the script's exit status."""

    status = 4
