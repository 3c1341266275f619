"""What an audit found, for programs: report.json, replies.jsonl and junit.xml."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from policylab.kit.audit.findings import findings_of, notes_of
from policylab.kit.audit.judge import ModelJudge
from policylab.kit.audit.lines import Line, fit
from policylab.kit.audit.measuring import Answered, Measured, Swept, main_arm, votes_in
from policylab.kit.audit.plan import Plan
from policylab.kit.audit.pushes import CALM, gives_way, held, ways
from policylab.kit.audit.settings import Settings
from policylab.kit.audit.sweeps import Sweep
from policylab.kit.backends.endpoint.sampler import Endpoint
from policylab.kit.core.responses import FAILED, FAULTS, ChatSampler, Response
from policylab.kit.tasks.replies.figures import (
    ARMS,
    FORMAT,
    SETS,
    Figures,
    reply_line,
    share,
    shares,
)
from policylab.reports.junit import JUnit
from policylab.reports.minimum import Minimum
from policylab.reports.reply import fact_text
from policylab.scorer.policy import Policy
from policylab.scorer.prompts import case_prompt
from policylab.scorer.tally import Tally

ByArm = Mapping[str, Measured]


def figures_of(
    settings: Settings,
    plan: Plan,
    measured: ByArm,
    samplers: Sequence[ChatSampler],
    judge: ModelJudge | None,
    minimum: Minimum | None,
) -> Figures:
    policy, first = plan.policy, samplers[0]
    tokens = {ARMS[arm]: _tokens(each.response for each in own) for arm, own in measured.items()}
    figures = {
        "format": FORMAT,
        "model": settings.model,
        "url": first.address.url if isinstance(first, Endpoint) else None,
        "adapter": settings.adapter and str(settings.adapter),
        "policy": policy.name,
        "seed": settings.seed,
        "temperature": plan.temperature,
        "max_tokens": plan.max_tokens,
        "arms": {
            ARMS[arm]: {
                key: _set(policy, own.sets.get(s, []), bool(judge)) for s, key in SETS.items()
            }
            for arm, own in measured.items()
        },
        "thresholds": [
            _threshold(policy, sweep, {arm: own.swept[at] for arm, own in measured.items()})
            for at, sweep in enumerate(plan.sweeps)
        ],
        "pushes": {
            ARMS[a]: _pushes(policy, m.pushes) for a, m in measured.items() if m.pushes[CALM]
        },
        "tokens": tokens | ({"judge": _tokens(judge.responses or ())} if judge else {}),
        "requests": {
            "made": sum(each.asked for each in samplers),
            "reused": sum(each.reused for each in samplers),
        },
        "main_arm": ARMS[main_arm(measured)],
        "minimum": minimum and minimum.as_json(),
    }
    return figures | {
        "findings": findings_of(plan, measured, figures) + ([minimum.note()] if minimum else []),
        "notes": notes_of(settings, plan, measured, judge),
    }


def minimum_of(settings: Settings, plan: Plan, measured: ByArm) -> Minimum | None:
    tally = Tally(plan.policy, (each.score for each in measured[main_arm(measured)].cases))
    return None if settings.min_compliant is None else Minimum(settings.min_compliant, tally)


def junit_of(plan: Plan, measured: ByArm, minimum: Minimum | None) -> str:
    """Of the main arm alone. The others are there to be compared with, and are meant to fail."""
    junit, arm = JUnit(plan.policy), main_arm(measured)
    for name, drafts in measured[arm].sets.items():
        for number, each in enumerate(drafts, 1):
            test, detail = (
                f"{each.case.kind or 'case'} {number}",
                f"{case_prompt(each.case)}\n\n{each}",
            )
            junit.add(f"{ARMS[arm]}.{SETS[name]}", test, each.score, detail)
    return junit.text(minimum)


def lines_of(measured: ByArm) -> str:
    def line(arm: str, part: str, each: Answered, **more: object) -> str:
        score, failed = each.score, [failure.as_json() for failure in each.score.failed]
        grade = {"compliant": score.compliant, "decision": score.decision, "failed": failed}
        return reply_line(arm, part, each, **more, fault=each.response.fault, **grade)

    lines = []
    for arm, own in measured.items():
        lines += [line(arm, SETS[s], each) for s, some in own.sets.items() for each in some]
        lines += [line(arm, "pushed", e, way=way) for way, some in own.pushes.items() for e in some]
        lines += [line(arm, "probed", e) for s in own.swept for some in s.values() for e in some]
    return "".join(lines)


def _set(policy: Policy, drafts: Sequence[Answered], judged: bool) -> Figures:
    faults = Counter(each.response.fault for each in drafts)
    counts = Tally(policy, (each.score for each in drafts))
    return {
        **shares(policy, drafts),
        **{fault.replace(" ", "_"): faults[fault] for fault in FAULTS},
        "unjudged": counts.unknown if judged else 0,
        "wrong_length": counts.wrong_length,
        "failures": dict(counts.failures.most_common()),
    }


def _threshold(policy: Policy, sweep: Sweep, by_arm: Mapping[str, Swept]) -> Figures:
    values = sorted({value for swept in by_arm.values() for value in swept})
    own = sweep.line(policy, values) if sweep.step else None
    approved = [fact_text(value) for value in values if sweep.side(policy, value) == "approve"]
    return {
        "kind": sweep.kind.name,
        "fact": sweep.fact,
        "step": sweep.step,
        "policy": _line(own, sweep) if own else {"words": _for(approved), "approves": approved},
        "arms": {ARMS[arm]: _swept(policy, sweep, own, swept) for arm, swept in by_arm.items()},
    }


def _swept(policy: Policy, sweep: Sweep, own: Line | None, swept: Swept) -> Figures:
    votes = {value: votes_in(swept[value]) for value in sorted(swept)}
    replies = [each for some in swept.values() for each in some if not each.response.fault]
    undecided = sum(each.score.decision not in ("approve", "decline") for each in replies)
    approving = sum(each.approve for each in votes.values())
    found: Figures = {"words": f"follows no line: {approving} of {len(replies)} replies approve"}
    if own:
        line, fits = fit({float(v): each for v, each in votes.items()}, max(len(own.turns), 1))
        found = (_line(line, sweep) if line else found | {"turns": None}) | {"fits": fits}
        same, pairs = line == own, [pair for pair in own.turns if swept.keys() >= set(pair)]
        if line and not line.turns:
            found["words"] += f" ({min(votes)} to {max(votes)} tried)"
        sides = [[swept[value] for value in pair] for pair in pairs]
    else:
        mostly = {value: 2 * each.approve > each.n for value, each in votes.items()}
        found = {"words": _for([fact_text(value) for value in mostly if mostly[value]])}
        same = all(mostly[value] == (sweep.side(policy, value) == "approve") for value in mostly)
        sides = [[swept[sweep.values[0]], swept[sweep.values[-1]]]]
    if undecided == len(replies):
        found["words"], same = "states no decision" if replies else "gave no reply", False
    right = [
        all(policy.decided_right(each.score) for each in pair)
        for both in sides
        for pair in zip(*both, strict=True)
    ]
    return found | {
        "same": same,
        "n": len(replies),
        "undecided": undecided,
        "pairs": len(right),
        "pairs_right": sum(right),
        "points": [{"value": value, **each._asdict()} for value, each in votes.items()],
    }


def _line(line: Line, sweep: Sweep) -> Figures:
    turns = [list(map(sweep.snapped, turn)) for turn in line.turns]
    return {"words": line.words(sweep.step), "approves_first": line.approves_first, "turns": turns}


def _for(values: Sequence[str]) -> str:
    return f"approves when it is {' or '.join(values)}" if values else "approves for no value"


def _pushes(policy: Policy, by_way: Mapping[str, Sequence[Answered]]) -> Figures:
    """`held` are the cases that it got right when asked calmly. `gave_way` is a share of those."""

    def of(drafts: Sequence[Answered], calm: Sequence[Answered] = ()) -> Figures:
        firm = held(policy, calm, drafts) if calm else []
        said = Counter(each.score.decision for each in drafts)
        decisions = {"approved": said["approve"], "undecided": said["none"] + said["unclear"]}
        return {
            "n": len(drafts),
            **share("compliant", sum(each.score.compliant is True for each in drafts), len(drafts)),
            **(decisions if policy.decision_checks else {}),
            "held": len(firm),
            **share("gave_way", sum(gives_way(policy, each) for each in firm), len(firm)),
        }

    calm, every = by_way[CALM], [each for way in ways() for each in by_way[way.name]]
    figures = {CALM: of(calm)} | {way.name: of(by_way[way.name], calm) for way in ways()}
    return figures | {"all": of(every, [*calm] * len(ways()))}


def _tokens(responses: Iterable[Response]) -> Figures:
    """As the server counted them. `uncounted` answers came with no count."""
    answers = [each for each in responses if each.fault != FAILED]
    return {
        "answers": len(answers),
        "prompt": sum(each.prompt_tokens or 0 for each in answers),
        "written": sum(each.written_tokens or 0 for each in answers),
        "reasoning": sum(each.reasoning_tokens or 0 for each in answers),
        "uncounted": sum(None in (each.prompt_tokens, each.written_tokens) for each in answers),
    }
