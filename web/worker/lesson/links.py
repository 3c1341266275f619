"""A run's settings as the fragment of an address, and back."""

import hashlib
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode

from policylab.engine.settings import Settings, read_settings
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import DEFAULT_POLICY
from policylab.web.lessons import Experiment, experiment_called, experiments
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.lesson.model import lab


@dataclass(frozen=True)
class Link:
    """A link has no room for a policy. `mark` tells an edited one from any other, and no more."""

    settings: Settings
    experiment: Experiment | None = None
    mark: str = ""

    def __str__(self) -> str:
        rest = {"experiment": self.experiment.id if self.experiment else "", "policy": self.mark}
        named = {"seed": str(self.settings.seed)} | self.settings.changes()
        return urlencode(named | {name: value for name, value in rest.items() if value})


def guided_experiments() -> list[Experiment]:
    """Those of this lab."""
    return experiments() if lab.name == DEFAULT_POLICY.stem else []


def mark_of(policy: str) -> str:
    return "edited-" + hashlib.sha256(policy.encode(errors="replace")).hexdigest()[:6]


def read_link(fragment: str, policy: str) -> Link:
    """An experiment brings its own policy, and its settings win over the link's."""
    given = dict(parse_qsl(fragment, keep_blank_values=True))
    mark, experiment = given.pop("policy", ""), None
    if "experiment" in given:
        if not guided_experiments():
            raise InputError("the guided experiments are on the first lab's page.")
        experiment = experiment_called(given.pop("experiment"))
        policy, given = experiment.policy_text(), given | dict(parse_qsl(experiment.settings))
    return Link(read_settings(given, policy_of(policy)), experiment, mark)
