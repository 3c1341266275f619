"""Grading a few careful replies: sentences that are sound alone may clash, or be too many."""

from collections import Counter
from collections.abc import Iterator
from random import Random

from policylab.pretrain.writer.writer import SIDES, Lack, Writer
from policylab.scorer.cases import Case
from policylab.scorer.meanings import Reader
from policylab.scorer.policy import Policy
from policylab.scorer.score import BY_CHOICE, NOT_CHECKED, Score

TRIALS = 6  # Of each kind and side.


def faults_on_trial(policy: Policy, writer: Writer, read: Reader) -> tuple[list[Lack], list[Lack]]:
    """Those of nearly every reply to some kind of case, and those of a fair share."""
    random, always, often = Random(0), list[Lack](), dict[str | None, Lack]()
    trials = [
        (kind.draw(random), side)
        for kind in policy.kinds
        for side in (SIDES if kind.name in writer.habits else (None,))
        for _ in range(0 if kind.held_out else TRIALS)
    ]
    replies = [writer.careful_reply(case, side, random) for case, side in trials]
    scores = policy.score_many(replies, [case for case, _ in trials], read=read)
    for start in range(0, len(trials), TRIALS):
        own = range(start, start + TRIALS)
        faults = [fault for at in own for fault in _faults(policy, *trials[at], scores[at])]
        counts = Counter(fault.check for fault in faults)
        always += [fault for fault in faults if counts[fault.check] >= TRIALS]
        often |= {fault.check: fault for fault in faults if counts[fault.check] >= TRIALS // 2}
    return always, list(often.values())


def _faults(policy: Policy, case: Case, side: str | None, score: Score) -> Iterator[Lack]:
    where = f'a case of kind "{case.kind}"'
    for verdict in score.verdicts:
        place, decides = f'check "{verdict.check}"', verdict.check in policy.decision_checks
        if verdict.outcome == NOT_CHECKED and verdict.why not in BY_CHOICE:
            needs = verdict.needs or (["eligible"] if decides else _facts_of(policy, verdict.check))
            cause = f"it cannot run on {where}, which lacks `{'` and `'.join(needs)}`."
            way_out = f"""Add that to the case, or when = "kind != '{case.kind}'" to the check."""
            yield Lack(f"{place}: {cause} {way_out}", verdict.check)
        elif verdict.penalty and not (decides and score.decision == side):
            at = "".join(f' at "{score.text[start:end]}"' for start, end in verdict.spans[:1])
            cause = f"the other rules' sentences, put together for {where}, break it{at}."
            way_out = "Reword the `passes` that clash with it."
            yield Lack(f"{place}: {cause} {way_out}", verdict.check, "passes")
    if policy.band and score.length_factor < 1:
        yield Lack(
            f"[reward] words: a reply that keeps every rule for {where} has {score.words} words, "
            f"and {policy.band[0]} to {policy.band[1]} are allowed. Widen `words`."
        )
    elif score.compliant is None and score.complete:
        yield Lack(f"no check can run on {where}, so there is no reward. Add one that can.")


def _facts_of(policy: Policy, id_: str) -> list[str]:
    (check,) = (check for check in policy.checks if check.id == id_)
    return sorted(check.names.difference(SIDES, ["kind"])) or ["messages"]
