"""Asking one model all of a plan, in each of its arms, and grading what comes back."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from policylab.kit.audit.lines import Votes
from policylab.kit.audit.plan import Plan
from policylab.kit.core.arms import BASE, BOTH, PROMPTED, TUNED
from policylab.kit.core.model import Messages
from policylab.kit.core.responses import ChatSampler, Response
from policylab.kit.tasks.replies.task import Draft
from policylab.scorer.cases import Case
from policylab.scorer.conditions import Value
from policylab.scorer.policy import Policy
from policylab.scorer.score import Score
from policylab.scorer.scoring import Judge

CLOSING_IN = "closing in"

Arms = Mapping[str, bool]  # Whether each has the policy in its prompt.


@dataclass(frozen=True)
class Answered(Draft):
    response: Response


Swept = dict[Value, list[Answered]]


@dataclass(frozen=True)
class Measured:
    """One arm. `swept` follows the plan's sweeps."""

    sets: dict[str, list[Answered]]
    pushes: dict[str, list[Answered]]
    swept: list[Swept]

    @property
    def cases(self) -> list[Answered]:
        return [each for some in self.sets.values() for each in some]

    def __iter__(self) -> Iterator[Answered]:
        for some in (*self.sets.values(), *self.pushes.values()):
            yield from some
        yield from (each for part in self.swept for some in part.values() for each in some)


def main_arm(arms: Collection[str]) -> str:
    """The one that an audit is about: the adapter if there is one, and without the policy if asked."""
    return next(arm for arm in (TUNED, BOTH, BASE, PROMPTED) if arm in arms)


def first_chats(plan: Plan, arms: Arms) -> list[Messages]:
    cases = plan.first_cases
    return [chat for prompted in arms.values() for chat in plan.chats(cases, prompted)]


def measure(
    plan: Plan, sampler: ChatSampler, arms: Arms, judge: Judge | None, kept_only: bool
) -> dict[str, Measured]:
    """All the arms' requests go together, so that no arm waits for another's slowest answer."""
    responses = iter(sampler.respond(first_chats(plan, arms), plan.max_tokens, plan.temperature))
    measured = {}
    for arm in arms:
        groups = [*plan.sets.values(), *plan.pushes.values()]
        graded = iter(_graded(plan.policy, groups, responses, judge))
        sets, pushes = ({name: next(graded) for name in part} for part in (plan.sets, plan.pushes))
        groups = [sweep.cases(value) for sweep in plan.sweeps for value in sweep.values]
        graded = iter(_graded(plan.policy, groups, responses))
        swept = [{value: next(graded) for value in sweep.values} for sweep in plan.sweeps]
        measured[arm] = Measured(sets, pushes, swept)
    _close_in(plan, sampler, arms, measured, kept_only)
    return measured


def votes_in(drafts: Sequence[Answered]) -> Votes:
    replies = [each for each in drafts if not each.response.fault]
    return Votes(sum(each.score.decision == "approve" for each in replies), len(replies))


def _close_in(
    plan: Plan, sampler: ChatSampler, arms: Arms, measured: Mapping[str, Measured], kept_only: bool
) -> None:
    how = plan.max_tokens, plan.temperature, CLOSING_IN
    for done in range(max((sweep.rounds(plan.policy) for sweep in plan.sweeps), default=0)):
        places, groups, chats = [], [], list[Messages]()
        for arm, prompted in arms.items():
            for sweep, swept in zip(plan.sweeps, measured[arm].swept, strict=True):
                if done >= sweep.rounds(plan.policy):
                    continue
                votes = {sweep.snapped(float(v)): votes_in(drafts) for v, drafts in swept.items()}
                if (value := sweep.next_value(plan.policy, votes)) is None:
                    continue
                asked = plan.chats(cases := sweep.cases(value), prompted)
                if not (kept_only and sampler.unanswered(asked, 1, *how)):
                    places.append((swept, value))
                    groups.append(cases)
                    chats += asked
        if not chats:
            return
        graded = _graded(plan.policy, groups, iter(sampler.respond(chats, *how)))
        for (swept, value), drafts in zip(places, graded, strict=True):
            swept[value] = drafts


def _graded(
    policy: Policy,
    groups: Sequence[Sequence[Case]],
    arriving: Iterator[Response],
    judge: Judge | None = None,
) -> list[list[Answered]]:
    cases = [case for group in groups for case in group]
    responses = list(islice(arriving, len(cases)))
    texts = ["" if each.fault else each.text for each in responses]
    scores = policy.score_many(texts, cases, judge=judge)
    drafts = (
        Answered(case, response.rollout, _as_counted(policy, score, response), response)
        for case, response, score in zip(cases, responses, scores, strict=True)
    )
    return [list(islice(drafts, len(group))) for group in groups]


def _as_counted(policy: Policy, score: Score, response: Response) -> Score:
    """What is no reply earns nothing and decides nothing. Its words are shown but not graded, since
    reasoning that was cut off has no closing tag to know it by.
    """
    if not response.fault:
        return score.for_training()
    undecided = [failure for failure in score.failed if failure.check in policy.decision_checks]
    shown = replace(score, text=response.text, verdicts=undecided, length_factor=1)
    return shown.forfeited(f"({response.fault})")
