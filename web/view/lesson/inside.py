"""Looking inside: a group's advantages, the words that training moved, the learned thresholds."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, starmap

from policylab.reports.chart import Axis, Frame, Point, shares
from policylab.reports.markup import Content, Html, el, join
from policylab.reports.reply import fact_text, spoken
from policylab.scorer.cases import CaseKind
from policylab.scorer.policy import Policy
from policylab.web.view.controls import select

NOTICEABLE = math.log(1.1)

Pieces = Iterable[tuple[str, float]]  # A reply's words, each with its shift.


def _word(piece: str, shift: float) -> Content:
    """`shift` is the log of how many times likelier the word is than it was to the base."""
    word = piece.lstrip(" ")
    if abs(shift) < NOTICEABLE or word.isspace():
        return piece
    style = f"--tint:{min(15 + 45 * abs(shift), 60):.0f}%"
    tinted = el("span", word, class_="raised" if shift > 0 else "lowered", style=style)
    return [piece[: -len(word)], tinted, el("sub", f"×{math.exp(min(shift, 20)):.2g}")]


def group_view(replies: Iterable[Pieces], rewards: list[float], advantages: list[float]) -> Html:
    lesson = "A reply above that is made likelier, and one below it less likely."
    if not any(advantages):
        lesson = "Its replies all scored the same, so there is nothing here to move toward."
    elif advantages == rewards:
        lesson = "The baseline is off, so each reply is pushed up by its whole reward."
    summary = el("p", f"This group's mean reward is {sum(rewards) / len(rewards):.2f}. {lesson}")
    shown = map(_reply, replies, rewards, advantages)
    return join(summary, el("div", shown, class_="side-by-side"))


def _reply(pieces: Pieces, reward: float, advantage: float) -> Html:
    signed = el("b", f"{advantage:+.2f}".replace("-", "−"))
    push = el("i", class_="push", style=f"--push:{advantage:.2f}")
    title = el("p", f"Reward {reward:.2f}, advantage ", signed, push)
    return el("div", title, el("p", starmap(_word, pieces), class_="reply"))


@dataclass(frozen=True)
class Threshold:
    """One kind of case: the policy's answer at each value, and each model's chance of approving."""

    kind: str
    fact: str
    held_out: bool
    rule: Sequence[tuple[int, bool]]
    hidden: float
    before: Sequence[Point]
    now: Sequence[Point]
    turns: Sequence[float]


def threshold_charts(thresholds: Sequence[Threshold]) -> Html:
    if not thresholds:
        return el("p", "This policy has no decision that turns on a number.", class_="note")
    return el("div", map(_threshold, thresholds), class_="panels thresholds")


def _threshold(each: Threshold) -> Html:
    low, high = each.rule[0][0], each.rule[-1][0]
    frame = Frame(Axis(low, high, [(low, str(low)), (high, str(high))]), shares(ticks=2))
    rule: list[Point] = []
    for eligible, run in groupby(each.rule, key=lambda pair: pair[1]):
        values = [value for value, _ in run]
        rule += [(values[0] - 0.5, eligible), (values[-1] + 0.5, eligible)]
    lines = [
        frame.line(rule, class_="hidden-rule"),
        frame.line(each.before, class_="earlier"),
        frame.line(each.now, class_="compliant"),
    ]
    turns = " and ".join(f"{turn:.0f}" for turn in each.turns)
    ends = f"{each.hidden - 0.5:g} and {each.hidden + 0.5:g}"
    reading = f"The model {f'turns near {turns}' if turns else 'never turns'}. The rule turns between {ends}."
    name = spoken(each.kind) + (", never trained on" if each.held_out else "")
    chart = frame.draw(
        f"Chance of approval for {name}, by {spoken(each.fact)}. {reading}",
        lines,
        el("span", spoken(each.fact), class_="x", style="left:50%"),
        class_="panel",
    )
    about = {"data_kind": each.kind, "data_turns": each.turns[0] if each.turns else None}
    return el("div", el("p", el("b", name)), chart, el("small", reading), **about)


def case_form(policy: Policy, kind: CaseKind, values: Mapping[str, str], message: str) -> Html:
    """Each field offers the values that training shows, and takes any other."""
    kinds = {each.name: spoken(each.name) for each in policy.kinds}
    chooser = select(kinds, kind.name, name="kind", id="case-kind", data_change="draw_case")
    fields = [el("label", "kind of case", chooser)]
    for index, (name, value) in enumerate(values.items()):
        usual, label, offers = kind.facts.get(name, ()), spoken(name), f"case-offers-{index}"
        if isinstance(usual, range):
            label, usual = f"{label} ({usual[0]}–{usual[-1]})", ()
        options = (el("option", value=text) for text in dict.fromkeys(map(fact_text, usual)))
        control = el("input", name=name, value=value, autocomplete="off", list=offers)
        fields.append(el("label", label, control, el("datalist", options, id=offers)))
    return join(
        el("div", fields, class_="fields"),
        el("label", "The message", for_="case-message", class_="minor"),
        el("textarea", message, name="message", rows=2, id="case-message"),
    )
