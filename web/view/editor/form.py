"""The policy as a form. A drafted rule stands on a card of its own until it is confirmed."""

import json
from collections.abc import Iterator, Sequence

from policylab.reports.markup import Content, Html, counted, el, join
from policylab.scorer.checks import KINDS
from policylab.scorer.file.lint import Finding, stale_words
from policylab.scorer.file.plain_words import band_in_words, case_in_words, check_in_words
from policylab.scorer.meanings import MEANINGS
from policylab.scorer.policy import Policy
from policylab.web.view.controls import button, select
from policylab.web.view.editor import fields
from policylab.web.view.editor.fields import Control, File, Place, Refused, id_of, table_at

CARDS_AT_ONCE = 60
_HOW_TO_CONFIRM = (
    "Does each check match your rule? If not, edit it or leave it to a person. A rule left to a "
    "person is listed as not checked, and never counts against a reply."
)
# The fields that a card shows first.
_ON_A_CARD = ("says", "kind", "phrases", "meanings", "max", "words", "eligible", "rule")


class Form:
    """`policy` is what `file` comes to. Its events say which `numbering` of the rules they mean."""

    def __init__(
        self, file: File, policy: Policy, numbering: int = 0, refused: Sequence[Refused] = ()
    ) -> None:
        self.file, self.policy, self._numbering = file, policy, numbering
        self._seen = {"numbering": numbering}
        self._refused = {id_of(each.place): each for each in refused}
        self._stale = {finding.place: finding.problem for finding in stale_words(policy)}
        checks: list[Place] = [["check", index] for index in range(len(policy.checks))]
        cases: list[Place] = [["case", index] for index in range(len(policy.kinds))]
        self._rules = [*checks, *cases]
        checked = [rule for rule in checks if not self._is_for_a_person(rule)]
        self._checked = {table_at(file, rule).get("source") for rule in (*checked, *cases)}
        self._checked.add(table_at(file, ["reward"]).get("source"))
        # What is checked comes first: a wrong check does harm, and a rule left to a person does none.
        in_order = sorted([*cases, ["reward"], *checks], key=self._is_for_a_person)
        self.unconfirmed = [r for r in in_order if table_at(file, r).get("confirmed") is False]

    def summary(self) -> Html:
        policy = self.policy
        left = sum(check.rule.needs_a_judge for check in policy.checks)
        cases = sum(kind.eligible is not None for kind in policy.kinds)
        # The check that holds replies to the cases is no rule beside them.
        checks = len(policy.checks) - left - bool(cases and policy.decision_checks)
        checked = checks + bool(policy.band) + cases
        rest = f", and {left:,} left to a person" if left else ""
        has = f". It has {counted(checked, 'rule')} checked{rest}."
        return join("In force: ", el("b", policy.name), has)

    def name_of(self, rule: Place) -> str:
        table = table_at(self.file, rule)
        return "the word band" if rule[0] == "reward" else f"“{table.get('id', table['kind'])}”"

    def cards(self) -> Html:
        if not (count := len(self.unconfirmed)):
            return join()
        names = {"id": "confirm-rest", "data_testid": "rules-confirm-rest", "class_": "primary"}
        rest = button("Confirm the rest", "edit.confirm", self._seen, **names)
        cards, later = map(self._card, self.unconfirmed[:CARDS_AT_ONCE]), count - CARDS_AT_ONCE
        more = el("p", f"{later:,} more follow.") if later > 0 else None
        return join(
            el("h3", f"{counted(count, 'rule')} to confirm", id="to-confirm", tabindex=-1),
            el("p", _HOW_TO_CONFIRM, class_="note"),
            el("ol", cards, class_="cards", id=f"cards-{self._numbering}"),
            el("div", rest, more, class_="bar"),
        )

    def settled(self, new_kind: str) -> Html:
        """All that is not on a card. Its id changes with the numbering, which closes the folds."""
        top = [self._controls(rule) for rule in ([], ["reward"]) if rule not in self.unconfirmed]
        about = {"id": "new-kind", "aria_label": "Kind of check", "data_change": "edit.choose_kind"}
        add = button("Add a check", "edit.add", self._seen, id="add-check")
        return el(
            "div",
            el("div", top, class_="form"),
            (self._fold(rule) for rule in self._rules if rule not in self.unconfirmed),
            el("div", select(fields.NEW_KINDS, new_kind, **about), add, class_="bar", id="adding"),
            id=f"form-{self._numbering}",
        )

    def _title(self, rule: Place) -> Html:
        table = table_at(self.file, rule)
        label = el("code", table.get("id", table.get("kind", "")))
        return join(table.get("says") or table.get("rule") or "", " ", label)

    def _card(self, rule: Place) -> Html:
        name, table = id_of(rule), table_at(self.file, rule)
        written = table.get("source") or self._title(rule)
        source = el("p", written, id=f"{name}-source", data_testid="rule-source")
        words = el("p", self._in_words(rule), data_testid="rule-words")
        confirm = self._button("Confirm", "confirm", rule, id=f"{name}-confirm")
        section = table.get("section")
        where = f"Your rulebook, under “{section}”" if section else "Your rulebook"
        controls = fields.controls_of(self.file, rule)
        main = [self._control(each) for each in controls if each.place[-1] in _ON_A_CARD]
        rest = [self._control(each) for each in controls if each.place[-1] not in _ON_A_CARD]
        more = el("summary", "More settings"), el("div", rest, class_="form")
        editing = el(
            "details",
            el("summary", "Edit", aria_describedby=f"{name}-source", data_testid="rule-edit"),
            el("div", main, class_="form"),
            el("details", more, id=f"{name}-more") if rest else None,
            id=f"{name}-edit",
        )
        return el(
            "li",
            el("div", el("small", where), source, class_="source"),
            el("div", el("small", "What is checked"), words),
            el("div", confirm, self._ways_out(rule, "Remove"), editing, class_="bar"),
            id=f"{name}-card",
            data_testid="rule-card",
        )

    def _fold(self, rule: Place) -> Html:
        name = id_of(rule)
        return el(
            "details",
            el("summary", self._title(rule), id=f"{name}-title"),
            el("p", self._in_words(rule), class_="in-words"),
            el("div", self._controls(rule), class_="form"),
            el("div", self._ways_out(rule, f"Remove this {rule[0]}"), class_="bar"),
            id=name,
            data_testid="rule",
        )

    def _ways_out(self, rule: Place, removal: str) -> Iterator[Html]:
        decides = rule[0] != "case" or "eligible" in table_at(self.file, rule)
        if decides and not self._is_for_a_person(rule):
            yield self._button("Leave it to a person", "leave", rule)
        yield self._button(removal, "remove", rule)

    def _button(self, label: str, action: str, rule: Place, **more: str) -> Html:
        part = "source" if rule in self.unconfirmed[:CARDS_AT_ONCE] else "title"
        more |= {"data_testid": f"rule-{action}", "aria_describedby": f"{id_of(rule)}-{part}"}
        return button(label, f"edit.{action}", {**self._seen, "place": rule}, **more)

    def _in_words(self, rule: Place) -> Content:
        if rule[0] == "reward":
            return band_in_words(self.policy.band) if self.policy.band else "Any length will do."
        if rule[0] == "case":
            kind = self.policy.kinds[int(rule[1])]
            return [case_in_words(kind), self._warning(f'case "{kind.name}"')]
        check, source = self.policy.checks[int(rule[1])], table_at(self.file, rule).get("source")
        words = check_in_words(check)
        if check.rule.needs_a_judge and source and source in self._checked:
            words = "A part of this is checked. The rest is left to a person."
        example = el("small", f"Such as: “{check.fails[0]}”") if check.fails else None
        return [words, example, self._warning(f'check "{check.id}"')]

    def _warning(self, place: str) -> Html | None:
        problem = self._stale.get(place)
        return el("small", f"Warning: {problem}", class_="problem") if problem else None

    def _is_for_a_person(self, rule: Place) -> bool:
        return rule[0] == "check" and self.policy.checks[int(rule[1])].rule.needs_a_judge

    def _controls(self, rule: Place) -> Iterator[Html]:
        return map(self._control, fields.controls_of(self.file, rule))

    def _control(self, control: Control) -> Html:
        place, (label, shape), text = control
        name = id_of(place)
        _, text, why = self._refused.get(name, (place, text, ""))
        shared = {
            "id": f"{name}-field",
            "data_with": json.dumps({**self._seen, "place": place}),
            "aria_describedby": f"{name}-problem",
            "aria_invalid": "true" if why else None,
        }
        if shape == "tick":
            field = el("input", type="checkbox", value="on", checked=text == "on", **shared)
        elif shape in ("lines", "facts"):
            field = el("textarea", text, rows=min(text.count("\n") + 2, 6), **shared)
        elif isinstance(shape, str):
            field = el("input", value=text, autocomplete="off", **shared)
        else:
            # Several meanings in one check, which only the file's text can give it, stay one choice.
            options = {each: _choice(str(place[-1]), each) for each in [*shape, text]}
            field = select(options, text, **shared)
        note = el("small", why, role="alert", class_="problem", id=f"{name}-problem")
        return el("div", el("label", label, field), note, id=name)


def _choice(key: str, value: str) -> str:
    if key == "meanings":
        return " or ".join(MEANINGS[name] for name in value.split()) or "none"
    return KINDS[value].title if key == "kind" else value or "the default"


def findings_list(findings: Sequence[Finding], without_meanings: bool = False) -> Html:
    if not findings:
        examples = "Every example of a phrase" if without_meanings else "Every example"
        return el("p", f"✓ {examples} holds, and no checks clash.", class_="note")
    return el("ul", (el("li", str(finding)) for finding in findings), class_="notice")
