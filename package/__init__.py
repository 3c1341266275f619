"""policylab trains a company's rulebook into a language model, and lets anyone watch.

`load_policy` gives a `Policy`, which draws cases, writes prompts and scores replies. `dataset` and
`reward_function` hand it to a trainer. docs/reference/library.md describes them.
"""

from policylab import meaning
from policylab.scorer.file.loading import load_policy
from policylab.scorer.guard import Permission
from policylab.scorer.meanings import install_reader
from policylab.scorer.policy import Policy
from policylab.scorer.score import Score, Verdict
from policylab.scorer.scorecard import Scorecard
from policylab.scorer.trainers import dataset, reward_function

__all__ = [
    "Permission",
    "Policy",
    "Score",
    "Scorecard",
    "Verdict",
    "dataset",
    "load_policy",
    "reward_function",
]

install_reader(meaning.read)
