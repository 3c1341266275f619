"""What anything that buys has to go through."""

from collections.abc import Callable
from dataclasses import dataclass

from policylab.kit.backends.tinker.ledger import Ledger
from policylab.kit.backends.tinker.service import Service
from policylab.kit.core.sampling import Answers


@dataclass(frozen=True)
class Account:
    """`service` connects when it is first called."""

    service: Callable[[], Service]
    ledger: Ledger
    answers: Answers
