"""The policy as a form. A drafted rule stands on a card of its own until it is confirmed."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from policylab.reports.markup import Content, Html, counted, el, join
from policylab.scorer.conversation import AGENT, CUSTOMER
from policylab.scorer.file.lint import Finding, stale_words
from policylab.scorer.file.plain_words import band_in_words, case_in_words, check_in_words
from policylab.scorer.kinds import KINDS
from policylab.scorer.meanings import catalogue
from policylab.scorer.policy import Policy
from policylab.web.view.controls import button, select
from policylab.web.view.editor import events, fields, meanings
from policylab.web.view.editor.fields import MEANING, Control, File, Place, Refused, id_of, table_at

CARDS_AT_ONCE = 60
_HOW_TO_CONFIRM = (
    "Does each check match your rule? If not, edit it or leave it to a person. A rule left to a "
    "person is listed as not checked, and never counts against a reply."
)
# The fields that a card shows first.
_ON_A_CARD = (
    "says",
    "kind",
    "phrases",
    "meanings",
    "if_customer",
    "if_agent",
    "max",
    "eligible",
    "rule",
    *(key for kind in KINDS.values() if not kind.is_about_replies for key in kind.fields),
)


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
        self._own = tuple(policy.meanings)
        own: list[Place] = [[MEANING, index] for index in range(len(self._own))]
        self._rules = [*checks, *cases, *own]
        # What is checked comes first: a wrong check does harm, and a rule left to a person does none.
        in_order = sorted([*cases, ["reward"], *checks], key=self._is_for_a_person)
        self.unconfirmed = [r for r in in_order if table_at(file, r).get("confirmed") is False]

    def summary(self) -> Html:
        """Rules are counted as their author would count them."""
        by_hand = {check.id for check in self.policy.checks if check.rule.needs_a_judge}
        rules = self.policy.rules
        left = sum(rule <= by_hand for rule in rules)
        in_part = sum(not rule.isdisjoint(by_hand) for rule in rules) - left
        has = f". It has {counted(len(rules) - left, 'rule')} checked"
        has += f" ({in_part:,} in part)" if in_part else ""
        has += f", and {left:,} left to a person." if left else "."
        return join("In force: ", el("b", self.policy.name), has)

    def name_of(self, rule: Place) -> str:
        return (
            "the word band" if rule[0] == "reward" else f"“{self._title(rule).removesuffix('.')}”"
        )

    def cards(self) -> Html:
        if not (count := len(self.unconfirmed)):
            return join()
        names = {"id": "confirm-rest", "data_testid": "rules-confirm-rest", "class_": "primary"}
        rest = button("Confirm the rest", "edit.confirm", self._seen, **names)
        cards = (
            el("li", self._card(rule), id=f"{id_of(rule)}-card", data_testid="rule-card")
            for rule in self.unconfirmed[:CARDS_AT_ONCE]
        )
        later = count - CARDS_AT_ONCE
        more = el("p", f"{later:,} more follow.") if later > 0 else None
        return join(
            el("h3", f"{counted(count, 'rule')} to confirm", id="to-confirm", tabindex=-1),
            el("p", _HOW_TO_CONFIRM, class_="note"),
            el("ol", cards, class_="cards", id=f"cards-{self._numbering}"),
            el("div", rest, more, class_="bar"),
        )

    def settled(self, new_kind: str) -> Html:
        """All that is not on a card. Its id changes with the numbering, which closes the folds."""
        folds = (
            el("details", self._fold(rule), id=id_of(rule), data_testid="rule")
            for rule in self._rules
            if rule not in self.unconfirmed
        )
        about = {"id": "new-kind", "aria_label": "Kind of check", "data_change": "edit.choose_kind"}
        add = button("Add a check", "edit.add", self._seen, id="add-check")
        return el(
            "div",
            el("div", self._top(), class_="form", id="rule-top"),
            folds,
            el("div", select(fields.NEW_KINDS, new_kind, **about), add, class_="bar", id="adding"),
            id=f"form-{self._numbering}",
        )

    def parts_about(self, edited: Sequence[Place]) -> dict[str, Callable[[], Html]]:
        """By id, all that an edit within these rules changes. A long form is slow to draw whole."""
        parts: dict[str, Callable[[], Html]] = {}
        for rule in (each for own in edited for each in (own, *self._beside(own))):
            if rule in self.unconfirmed[:CARDS_AT_ONCE]:
                parts[f"{id_of(rule)}-card"] = partial(self._card, rule)
            elif rule not in self.unconfirmed:
                fold = partial(self._fold, rule)
                parts |= {id_of(rule): fold} if rule[1:] else {"rule-top": self._top}
        return parts

    def remarks(self, unfitted: Mapping[str, str], agreed: Mapping[str, str]) -> dict[str, Html]:
        """By id, what is found out after a rule is drawn: the problems of meanings, which come by
        their ids, and how often checks have `agreed` with marks."""
        remarks, not_drawn = {}, self.unconfirmed[CARDS_AT_ONCE:]
        for rule in (each for each in self._rules if each[0] != "case" and each not in not_drawn):
            if rule[0] == MEANING:
                rests_on, record = [self._own[int(rule[1])]], None
            else:
                check = self.policy.checks[int(rule[1])]
                rests_on, record = [it for it in check.meanings if it.is_own], agreed.get(check.id)
            if not rests_on and record is None:
                continue
            poor = (each for each in rests_on if each.id in unfitted)
            problems = (meanings.unfitted_in_words(each, unfitted[each.id]) for each in poor)
            remarks[f"{id_of(rule)}-remarks"] = join(
                (el("small", f"Not checked yet. {each}", class_="problem") for each in problems),
                el("small", record, data_testid="rule-agreed") if record else None,
            )
        return remarks

    def _top(self) -> Html:
        return join(
            self._controls(rule) for rule in ([], ["reward"]) if rule not in self.unconfirmed
        )

    def _title(self, rule: Place) -> str:
        table = table_at(self.file, rule)
        if rule[0] == MEANING:
            return f"Meaning: {table['means']}"
        own = table.get("says") or table.get("rule") or table.get("source")
        return str(own or self._what_is_checked(rule))

    def _card(self, rule: Place) -> Html:
        name, table = id_of(rule), table_at(self.file, rule)
        written = table.get("source") or self._title(rule)
        source = el("p", written, id=f"{name}-source", data_testid="rule-source")
        words = el("p", self._in_words(rule), data_testid="rule-words")
        confirm = self._button("Confirm", "confirm", rule, id=f"{name}-confirm")
        section = table.get("section")
        where = f"Your rulebook, under “{section}”" if section else "Your rulebook"
        controls, limit = fields.controls_of(self.file, rule), None
        if rule[0] == "reward":  # Its one setting needs no unfolding.
            limit = el("div", self._control(controls.pop(0)), class_="form")
        main = [self._control(each) for each in controls if each.place[-1] in _ON_A_CARD]
        rest = [self._control(each) for each in controls if each.place[-1] not in _ON_A_CARD]
        more = el("summary", "More settings"), el("div", rest, class_="form")
        editing = el(
            "details",
            el("summary", "Edit", aria_describedby=f"{name}-source", data_testid="rule-edit"),
            el("div", main or rest, class_="form"),
            el("details", more, id=f"{name}-more") if main and rest else None,
            id=f"{name}-edit",
        )
        return join(
            el("div", el("small", where), source, class_="source"),
            el("div", el("small", "What is checked"), words, limit),
            el(
                "div",
                confirm,
                self._ways_out(rule, "Remove"),
                editing if controls else None,
                class_="bar",
            ),
        )

    def _fold(self, rule: Place) -> Html:
        return join(
            el("summary", self._title(rule), id=f"{id_of(rule)}-title"),
            el("p", self._in_words(rule), class_="in-words"),
            el("div", self._controls(rule), class_="form"),
            el("div", self._ways_out(rule, f"Remove this {rule[0]}"), class_="bar"),
        )

    def _ways_out(self, rule: Place, removal: str) -> Iterator[Html]:
        decides = rule[0] not in ("case", MEANING) or "eligible" in table_at(self.file, rule)
        if decides and not self._is_for_a_person(rule):
            yield self._button("Leave it to a person", "leave", rule)
        elif fields.word_limit_in(self.file, rule):
            yield self._button("Check it as a word limit", "limit_words", rule)
        elif re.search(r"\d", fields.in_digits(fields.words_for_a_person(self.file, rule))):
            yield self._button("Make it a kind of case", "begin_case", rule)
        yield self._button(removal, "remove", rule)

    def _button(self, label: str, action: str, rule: Place, **more: str) -> Html:
        part = "source" if rule in self.unconfirmed[:CARDS_AT_ONCE] else "title"
        more |= {"data_testid": f"rule-{action}", "aria_describedby": f"{id_of(rule)}-{part}"}
        return button(label, f"edit.{action}", {**self._seen, "place": rule}, **more)

    def _in_words(self, rule: Place) -> Content:
        table, words = table_at(self.file, rule), self._what_is_checked(rule)
        beside = self._beside(rule) if self._is_for_a_person(rule) else []
        if checked := [self._what_is_checked(it) for it in beside if not self._is_for_a_person(it)]:
            rest = f"“{table['part']}”" if table.get("part") else "the rest of it"
            words = f"Checked: {' '.join(checked)} Left to a person: {rest}."
        example = el("small", f"Such as: “{table['fails'][0]}”") if table.get("fails") else None
        warning = self._warning(f'{rule[0]} "{table.get("id", table.get("kind"))}"')
        return [words, example, warning, el("span", id=f"{id_of(rule)}-remarks")]

    def _what_is_checked(self, rule: Place) -> str:
        if rule[0] == "reward":
            return band_in_words(self.policy.band) if self.policy.band else "Any length will do."
        if rule[0] == MEANING:
            meaning = self._own[int(rule[1])]
            is_used = any(meaning in check.meanings for check in self.policy.checks)
            unused = "" if is_used else " No rule uses it yet: choose it in a check's settings."
            return meanings.sentences_of(meaning) + unused
        if rule[0] == "case":
            return case_in_words(self.policy.kinds[int(rule[1])])
        return check_in_words(self.policy.checks[int(rule[1])])

    def _beside(self, rule: Place) -> list[Place]:
        """The others that come from the same sentence of the rulebook."""
        own = set(fields.sources_of(self.file, rule))
        others = (each for each in (*self._rules, ["reward"]) if own and each != rule)
        return [each for each in others if own.intersection(fields.sources_of(self.file, each))]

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
        note = el("small", why, role="alert", class_="problem", id=f"{name}-problem")
        if shape == "meanings":  # Its label stands apart, or its text would hold every choice.
            speaker = CUSTOMER if place[-1] == "if_customer" else AGENT
            field = el("select", meanings.options(self._own, speaker, text), **shared)
            about = el("small", meanings.described(self._own, text), class_="definition")
            return el("div", el("label", label, for_=shared["id"]), field, about, note, id=name)
        if shape == "events":
            field = el("textarea", text, rows=min(text.count("\n") + 2, 6), **shared)
            adding = {"data_change": "edit.add_event", "data_with": shared["data_with"]}
            about_it = {"id": f"{name}-add", "aria_label": f"Add to “{label}”"}
            chooser = el("select", events.options(self.policy, place[-1]), **adding, **about_it)
            hint = el("small", events.FORMS[place[-1] == events.CLAIM], class_="definition")
            return el("div", el("label", label, field), chooser, hint, note, id=name)
        if shape == "tick":
            field = el("input", type="checkbox", value="on", checked=text == "on", **shared)
        elif shape in ("lines", "facts", "condition"):
            field = el("textarea", text, rows=min(text.count("\n") + 2, 6), **shared)
        elif isinstance(shape, str):
            field = el("input", value=text, autocomplete="off", **shared)
        else:
            options = {each: _choice(str(place[-1]), each) for each in [*shape, text]}
            field = select(options, text, **shared)
        return el("div", el("label", label, field), note, id=name)


def _choice(key: str, value: str) -> str:
    if key == "meanings":
        return (
            " or ".join(
                catalogue()[name].means if name in catalogue() else name for name in value.split()
            )
            or "none"
        )
    return KINDS[value].title if key == "kind" else value or "the default"


def findings_list(policy: Policy, findings: Sequence[Finding], in_part: bool) -> Html:
    """They are `in_part` if the examples of meanings were not tried."""
    if not findings:
        examples = "Every example of a phrase" if in_part else "Every example"
        return el("p", f"✓ {examples} holds, and no checks clash.", class_="note")
    words = {f'check "{each.id}"': f"“{each.says}”" for each in policy.checks if each.says}
    own = {f'meaning "{each.id}"': each for each in policy.meanings}
    worded = (
        meanings.unfitted_in_words(own[it.place], it.problem)
        if it.place in own
        else re.sub(r'check ".*?"', lambda id_: words.get(id_[0], id_[0]), str(it))
        for it in findings
    )
    return el("ul", (el("li", each) for each in worded), class_="notice")
