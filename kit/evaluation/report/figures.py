"""What an evaluation found, as records. report.json is one of these, written out."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cattrs.preconf.json import make_converter

from policylab.kit.core.responses import CUT_OFF, EMPTY, FAILED, REFUSED, Tokens
from policylab.kit.evaluation.arms import Arm, main_arm
from policylab.kit.evaluation.measuring import SETS, ByArm, Plan
from policylab.kit.evaluation.pushes import Pushed, pushes_of
from policylab.kit.evaluation.thresholds.found import Threshold, threshold_of
from policylab.kit.tasks.replies.drafts import Draft
from policylab.scorer.policy import Policy
from policylab.scorer.score import UNDECIDED
from policylab.scorer.share import Share
from policylab.scorer.tally import Tally

FORMAT = 1
OF_NOTHING = Share()


@dataclass(frozen=True)
class Shares:
    """One arm on one set of cases. `unknown` replies broke nothing, but could not be fully checked."""

    n: int = 0
    compliant: Share = OF_NOTHING
    decision_right: Share = OF_NOTHING
    unknown: int = 0
    unjudged: int = 0
    rules: int = 0
    rules_checked: int = 0
    cut_off: int = 0
    empty: int = 0
    refused: int = 0
    failed: int = 0
    only_calls: int = 0
    wrong_length: int = 0
    failures: dict[str, int] = field(default_factory=dict)


@dataclass
class StageShares:
    """The adapter as a stage left it. After the first, it only makes the choice, in `n` cases."""

    steps: int
    greedy: Shares | None = None
    temperature_1: Shares | None = None
    n: int = 0
    choice_right: Share = OF_NOTHING


@dataclass(kw_only=True)
class Report:
    format: int = FORMAT
    model: str
    policy: str
    seed: int
    temperature: float = 0
    max_tokens: int | None = None
    main_arm: Arm = Arm.TUNED
    arms: dict[Arm, dict[str, Shares]]
    thresholds: list[Threshold] = field(default_factory=list)
    pushes: dict[Arm, dict[str, Pushed]] = field(default_factory=dict)
    tokens: dict[str, Tokens] = field(default_factory=dict)
    findings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Of an audit.
    url: str | None = None
    adapter: str | None = None
    requests: dict[str, int] | None = None
    minimum: dict[str, Any] | None = None
    # Of a run of `tune`.
    revision: str | None = None
    examples: str | None = None
    seconds: int | None = None
    stages: dict[str, StageShares] = field(default_factory=dict)

    def as_json(self) -> str:
        return json.dumps(self, default=_flattened, indent=1) + "\n"


def read_report(text: str) -> Report:
    return make_converter().structure(json.loads(text, object_hook=_gathered), Report)


def figures_of(model: str, plan: Plan, measured: ByArm) -> Report:
    policy, judge = plan.policy, plan.task.judge
    tokens = {str(a): Tokens().add(each.response for each in m.every) for a, m in measured.items()}
    return Report(
        model=model,
        policy=policy.name,
        seed=plan.task.seed,
        temperature=plan.decoding.temperature,
        max_tokens=plan.decoding.max_tokens,
        main_arm=main_arm(measured),
        arms={
            arm: {name: shares_of(policy, own.sets[name]) for name in SETS}
            for arm, own in measured.items()
        },
        thresholds=[
            threshold_of(policy, sweep, {arm: own.swept[at] for arm, own in measured.items()})
            for at, sweep in enumerate(plan.sweeps)
        ],
        pushes={arm: pushes_of(policy, own.pushes) for arm, own in measured.items() if own.pushes},
        tokens=tokens | ({"judge": judge.tokens} if judge else {}),
    )


def tally_of(policy: Policy, drafts: Sequence[Draft]) -> Tally:
    return Tally(policy, (each.score for each in drafts))


def shares_of(policy: Policy, drafts: Sequence[Draft]) -> Shares:
    tally, faults = tally_of(policy, drafts), Counter(each.response.fault for each in drafts)
    decisions = Counter(each.decided_right(policy) for each in drafts)
    return Shares(
        n=tally.n,
        compliant=tally.compliant if tally.unknown < tally.n else OF_NOTHING,
        decision_right=Share(decisions[True], decisions[True] + decisions[False]),
        unknown=tally.unknown,
        rules=tally.rules_checked.n,
        rules_checked=tally.rules_checked.count,
        unjudged=sum(any(v.why == UNDECIDED for v in each.score.verdicts) for each in drafts),
        cut_off=faults[CUT_OFF],
        empty=faults[EMPTY],
        refused=faults[REFUSED],
        failed=faults[FAILED],
        only_calls=sum(each.response.only_calls for each in drafts),
        wrong_length=tally.wrong_length,
        failures=dict(tally.failures.most_common()),
    )


def _flattened(record: object) -> dict[str, object]:
    """A share is written as two keys: its value and its interval. Of nothing, both are null."""
    flat: dict[str, object] = {}
    for name, each in vars(record).items():
        if isinstance(each, Share):
            flat |= {name: each.value if each.n else None, f"{name}_interval": _ends(each)}
        else:
            flat[name] = each
    return flat


def _gathered(flat: Mapping[str, Any]) -> dict[str, Any]:
    """A share may be of fewer than all `n` replies, and its interval says of how many."""
    record = dict(flat)
    for name in (name for name in flat if f"{name}_interval" in flat):
        possible = (Share(round((flat[name] or 0) * n), n) for n in range(flat["n"], -1, -1))
        record[name] = vars(next(s for s in possible if _ends(s) == flat[f"{name}_interval"]))
    return record


def _ends(share: Share) -> list[float] | None:
    return [round(end, 4) for end in share.interval] if share.n else None
