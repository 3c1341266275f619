"""What a person has said of replies, rule by rule. Its file is the labels of `policy check`."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace

from policylab.replies.grading import Graded
from policylab.replies.review.labels import FORMAT, Labelled
from policylab.scorer.policy import Policy
from policylab.scorer.score import BROKEN, Verdict

Said = Mapping[str, bool]  # By a check's id: whether the reply breaks it.
_NOTHING: Said = {}


class Marks:
    """A mark is on a text as one agent sent it, at one time, in one conversation.

    So it finds its reply again in a later export, whatever the row. A label that gives only a text
    is on every reply with that text.
    """

    def __init__(self, labelled: Iterable[Labelled] = ()) -> None:
        self._labels: dict[tuple[str | None, ...], Labelled] = {}
        self.update(labelled)

    def __len__(self) -> int:
        return len(self._labels)

    def update(self, labelled: Iterable[Labelled]) -> None:
        """Of two labels for one reply and one check, the later holds."""
        for label in labelled:
            key = label.reply, label.agent, label.date, label.conversation
            if earlier := self._labels.get(key):
                label = _saying(label, {**_said(earlier), **_said(label)})
            self._labels[key] = label

    def on(self, graded: Graded) -> Said:
        label = self._label_of(graded) if self._labels else None
        return _said(label) if label else _NOTHING

    def set(self, policy: Policy, graded: Graded, check: str, breaks: bool | None) -> None:
        """None takes the mark away."""
        label = self._label_of(graded) or _unmarked(policy, graded)
        said = {name: value for name, value in _said(label).items() if name != check}
        label = _saying(label, said if breaks is None else said | {check: breaks})
        key = label.reply, label.agent, label.date, label.conversation
        self._labels[key] = label
        if not (label.breaks or label.keeps or label.decision):
            del self._labels[key]

    def idle(self, replies: Iterable[Graded]) -> int:
        """How many labels are on none of these."""
        used = {id(label) for label in map(self._label_of, replies if self else ()) if label}
        return len(self) - len(used)

    def as_text(self) -> str:
        return "".join(map(_line, self._labels.values()))

    def _label_of(self, graded: Graded) -> Labelled | None:
        text = graded.score.text
        own = self._labels.get((text, graded.agent, graded.date, graded.conversation))
        return own or self._labels.get((text, None, None, None))


def corrected(policy: Policy, graded: Graded, said: Said) -> Graded:
    """The reply as the person judged it. Marks for checks that the policy lacks change nothing."""
    if not said:
        return graded
    checks = {check.id: check for check in policy.checks}

    def marked(verdict: Verdict) -> Verdict:
        if verdict.check not in said or (said[verdict.check] and verdict.outcome == BROKEN):
            return verdict
        check = checks[verdict.check]
        broken = Verdict(check.id, BROKEN, penalty=check.penalty, spans=[])
        return broken if said[check.id] else check.kept

    verdicts = list(map(marked, graded.score.verdicts))
    return replace(graded, score=replace(graded.score, verdicts=verdicts))


def _said(label: Labelled) -> Said:
    return dict.fromkeys(label.breaks, True) | dict.fromkeys(label.keeps, False)


def _saying(label: Labelled, said: Said) -> Labelled:
    breaks = frozenset(check for check in said if said[check])
    return label._replace(breaks=breaks, keeps=frozenset(said) - breaks)


def _unmarked(policy: Policy, graded: Graded) -> Labelled:
    case = graded.case.as_mapping()
    if any(kind.name == graded.case.kind and kind.eligible for kind in policy.kinds):
        case.pop("eligible", None)  # It is the policy's to work out, and a threshold may move.
    nothing, who = frozenset[str](), (graded.agent, graded.date, graded.conversation)
    return Labelled(graded.source, graded.score.text, nothing, nothing, None, case, *who)


def _line(label: Labelled) -> str:
    row = {"format": FORMAT, "reply": label.reply}
    row |= {"breaks": sorted(label.breaks), "keeps": sorted(label.keeps), "case": label.case}
    given = "decision", "agent", "date", "conversation"
    row |= {key: getattr(label, key) for key in given if getattr(label, key) is not None}
    return json.dumps(row) + "\n"
