"""Changes to a policy's text that keep its comments and layout. Each gives a new text."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import ANY_CHECKS_KEYS, COMMON_KEYS, ORIGIN_KEYS
from policylab.scorer.file.plain_words import band_in_words
from policylab.scorer.kinds import KINDS
from policylab.scorer.policy import Policy
from policylab.scorer.rules import NO_MOST_WORDS
from policylab.scorer.thresholds import Threshold, follow, thresholds_of
from policylab.web.view.editor.fields import (
    MEANING,
    NEW_CASE,
    File,
    Place,
    fields_of,
    sources_of,
    table_at,
    typed,
    word_limit_in,
)
from policylab.web.worker.core.policies import policy_of

Edit = tuple[Place, str]

WORDS = {"check": "says", "case": "rule"}  # The key of a rule's words.
_PENALTY = 2


def as_in_a_box(text: str) -> str:
    """With the line ends that a page's text box would give it."""
    return re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))


@lru_cache(maxsize=2)
def file_of(text: str) -> File:
    return tomllib.loads(as_in_a_box(text))


def with_values(text: str, edits: Sequence[Edit]) -> str:
    """As typed into the form. A rule's words follow its thresholds, unless they were typed too."""
    document, file = document_of(text), file_of(text)
    for (*rule, key), entered in edits:
        key = str(key)
        present = table_at(file, rule).get(key)
        if (value := typed(key, fields_of(file, rule)[key], entered, present)) == present:
            continue
        if rule == ["reward"]:
            document.setdefault("reward", {})
        table = table_at(document, rule)
        if key == "facts" and isinstance(value, dict):
            set_facts(table, value)
        elif value is None:
            _drop(table, [key, *(ORIGIN_KEYS if key == "words" else ())])
        else:
            table[key] = value
            if key in ("does", "does_not"):
                table[key].multiline(True)
        if rule[:1] == ["check"]:
            _fit_to_kind(table, key, policy_of(text))
    before, after = policy_of(text), policy_of(document.as_string())
    for rule in (list(place[:2]) for place, _ in edits if place[0] in WORDS):
        key = WORDS[str(rule[0])]
        if words := table_at(file, rule).get(key):
            followed = follow(words, _thresholds(before, rule), _thresholds(after, rule))
            if followed != words == table_at(document, rule).get(key):
                table_at(document, rule)[key] = followed
    return checked_text(document)


def with_new(text: str, kind: str) -> tuple[str, Place]:
    """A check of this kind, a case or a meaning, and its place."""
    policy, document = policy_of(text), document_of(text)
    if kind == MEANING:
        meaning = {"id": unused_name("own-meaning", policy), "means": "does what you describe here"}
        append_table(document, MEANING, meaning)
        return checked_text(document), [MEANING, len(policy.meanings)]
    if kind != NEW_CASE:
        check = {
            "id": unused_name("new-check", policy),
            "kind": kind,
            "penalty": _PENALTY,
            "says": "",
        }
        append_table(document, "check", check | KINDS[kind].starter(policy.facts.types))
        return checked_text(document), ["check", len(policy.checks)]
    if not policy.decision_checks:
        check = {"id": unused_name("decision", policy), "kind": "decision", "penalty": 3 * _PENALTY}
        append_table(
            document, "check", check | {"says": "Say yes exactly when the case is eligible."}
        )
    case = {"kind": unused_name("new-case", policy), "eligible": "days <= 30"}
    append_table(document, "case", case | {"rule": "Say yes within 30 days."})
    # Once a policy has cases, its checks may use only their facts.
    used = {} if policy.kinds else policy.facts.types
    facts = {name: ["example"] if type_ == "text" else [0, 1] for name, type_ in used.items()}
    set_facts(document["case"][-1], {**facts, "days": {"min": 0, "max": 60}})
    return checked_text(document), ["case", len(policy.kinds)]


def without(text: str, rule: Place) -> str:
    document = document_of(text)
    if rule[0] == "reward":
        _drop(table_at(document, ["reward"]), ["words", *ORIGIN_KEYS])
    else:
        if rule[0] == MEANING:
            _require_unused(policy_of(text), int(rule[1]))
        del document[rule[0]][rule[1]]
        _drop_idle_decisions(document, rule)
    return checked_text(document)


def confirmed(text: str, rules: Sequence[Place]) -> str:
    document = document_of(text)
    for rule in rules:
        _drop(table_at(document, rule), ["nearest", "confirmed"])
    return checked_text(document)


def left_to_a_person(text: str, rule: Place) -> str:
    """The rule as a `review` rule. A case stays, so that rows of its kind can still be read."""
    document, file = document_of(text), file_of(text)
    table, old = table_at(document, rule), table_at(file, rule)
    origin = {key: old[key] for key in ("source", "section") if key in old}
    is_there = [
        check
        for check in document.get("check", ())
        if check["kind"] == "review" and check.get("source", False) == origin.get("source")
    ]
    for check in is_there:  # It was the part that no check covered, and there is more now.
        _drop(check, ["part"])
    if rule[0] == "check":
        if is_there:
            return without(document.as_string(), rule)
        kept = "id", "kind", "penalty", "weight", "critical", "says", *origin
        _drop(table, [key for key in old if key not in kept])
        table["kind"] = "review"
        return checked_text(document)
    _drop(table, ["words", "eligible", "rule", *ORIGIN_KEYS])
    _drop_idle_decisions(document, rule)
    if not is_there:
        policy = policy_of(text)
        name = unused_name(old.get("kind", "length"), policy)
        in_words = band_in_words(policy.band) if policy.band and rule[0] == "reward" else ""
        says = old.get("rule") or old.get("source") or in_words
        review = {"id": name, "kind": "review", "penalty": _PENALTY, "says": says}
        append_table(document, "check", review | origin)
    return checked_text(document)


def as_word_limit(text: str, rule: Place, band: Sequence[int]) -> str:
    """A rule that was left to a person, as the word band. It then stands once, and is checked."""
    document, file = document_of(text), file_of(text)
    old, reward = table_at(file, rule), document.setdefault("reward", {})
    own = sources_of(file, rule) or [old["says"]]
    reward.update({key: old[key] for key in ("section", "confirmed") if key in old})
    reward["source"] = "\n".join(dict.fromkeys([*sources_of(file, ["reward"]), *own]))
    low, high = reward.get("words", band)  # The end that this rule says nothing of stays.
    reward["words"] = [band[0] or low, high if band[1] == NO_MOST_WORDS else band[1]]
    del document["check"][rule[1]]
    return checked_text(document)


def with_the_band_once(text: str) -> str:
    """A new word band becomes a part of the one rule about words that was left to a person."""
    document, file = document_of(text), file_of(text)
    rules: list[Place] = [["check", at] for at in range(len(file.get("check", ())))]
    about_words = [table_at(document, rule) for rule in rules if word_limit_in(file, rule)]
    if len(about_words) == 1:
        (check,) = about_words
        document["reward"]["source"] = str(check.setdefault("source", check.get("says", "")))
    return checked_text(document)


def _require_unused(policy: Policy, meaning: int) -> None:
    for check in policy.checks:
        if policy.meanings[meaning] in check.meanings:
            raise InputError(
                f"Not removed: “{check.says or check.id}” uses it. Give that rule another meaning, "
                "or leave it to a person."
            )


def _thresholds(policy: Policy, rule: Place) -> list[Threshold]:
    if rule[0] == "check":
        return policy.checks[int(rule[1])].thresholds
    return thresholds_of(policy.kinds[int(rule[1])].eligible)


def _fit_to_kind(table: Any, changed: str, policy: Policy) -> None:
    """After a change of kind, or of meaning, the keys that no longer belong."""
    if changed == "meanings" and "meanings" not in table:
        _drop(table, ["threshold"])
    if changed in ("meanings", "patterns") and changed in table:
        stand_in = KINDS[table["kind"]].starter(policy.facts.types).get("phrases")
        _drop(table, ["phrases"] if table.get("phrases") == stand_in else [])
    if changed not in ("kind", "decision"):
        return
    kind = KINDS[table["kind"]].variant(table.unwrap())
    keeps_its_search = {"phrases", "meanings"} <= kind.fields.keys() and any(
        key in table for key in ("phrases", "patterns", "meanings")
    )
    kept = set(COMMON_KEYS if kind.is_about_replies else ANY_CHECKS_KEYS)
    if keeps_its_search:
        kept.update(kind.fields)
    elif changed != "kind":
        kept.add("decision")
    if not kind.is_about_replies and re.search(r"\b(?:approve|decline)\b", table.get("when", "")):
        kept.remove("when")  # Such a rule goes by facts alone.
    _drop(table, [key for key in table if key not in kept or key in ("passes", "fails")])
    for key, value in kind.starter(policy.facts.types).items():
        if not (keeps_its_search and key == "phrases"):
            table.setdefault(key, value)


def _drop_idle_decisions(document: Any, changed: Place) -> None:
    """With the last case that says when, a decision check has nothing left to go by."""
    cases = document.get("case", ()) if changed[0] == "case" else None
    if cases is not None and not any("eligible" in case or "rows" in case for case in cases):
        checks = document.get("check", [])
        for index in reversed(range(len(checks))):
            if checks[index]["kind"] == "decision" and "expect" not in checks[index]:
                del checks[index]


def set_facts(case: Any, facts: Mapping[str, Any]) -> None:
    import tomlkit

    present = case.setdefault("facts", tomlkit.inline_table())
    _drop(present, [name for name in present if name not in facts])
    for name, values in facts.items():
        if present.get(name) != values:
            if isinstance(values, dict):
                present[name] = tomlkit.value(f"{{ min = {values['min']}, max = {values['max']} }}")
            else:
                present[name] = values


def append_table(document: Any, key: str, table: Mapping[str, Any]) -> None:
    import tomlkit

    document.setdefault(key, tomlkit.aot()).append(table)


def _drop(table: Any, keys: Sequence[str]) -> None:
    for key in keys:
        if key in table:
            del table[key]


def unused_name(stem: str, policy: Policy) -> str:
    taken = {kind.name for kind in policy.kinds}
    taken |= {check.id for check in policy.checks} | {each.id for each in policy.meanings}
    return next(name for n in range(1, len(taken) + 2) if (name := f"{stem}-{n}") not in taken)


def document_of(text: str) -> Any:
    import tomlkit

    policy_of(text)
    return tomlkit.parse(as_in_a_box(text))


def checked_text(document: Any) -> str:
    _drop(document, [key for key in (*WORDS, MEANING) if document.get(key) == []])
    text: str = document.as_string()
    policy_of(text)
    return text
