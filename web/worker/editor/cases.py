"""A rule with a threshold as a kind of case: a first guess from its words, its form, and the edit."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import takewhile
from typing import Any

from policylab.reports.markup import Html, el
from policylab.scorer.cases import RESERVED
from policylab.scorer.checks.fact import Fact
from policylab.scorer.errors import InputError
from policylab.scorer.policy import Policy
from policylab.web.lessons import wording
from policylab.web.view.controls import button, select
from policylab.web.view.editor.fields import Place, in_digits, table_at, words_for_a_person
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.editor import edits

COMPARISONS = {"<=": "at most", "<": "under", ">=": "at least", ">": "over"}
_OPPOSITE = {"<=": ">", "<": ">=", ">=": "<", ">": "<="}
_LABELS = {
    "subject": "What is decided (such as: late fee)",
    "verb": "A yes says that it has been (such as: waived)",
    "fact": "The number that decides (such as: days late)",
    "comparison": "Say yes when that is",
    "threshold": "The threshold",
    "low": "Cases have from",
    "high": "Cases have up to",
}
_NUMBER = re.compile(r"([$£€]?)(\d{1,9}(?:,\d{3})*(?:\.\d+)?)(%?)")
_PENALTY = 6


@dataclass(frozen=True)
class Sketch:
    """The form's fields, as texts."""

    subject: str
    verb: str
    fact: str
    comparison: str
    threshold: str
    low: str
    high: str


def sketch_of(words: str) -> tuple[Sketch, bool]:
    """And whether the words leave nothing to guess."""
    said, known = in_digits(words).lower(), wording("cases")
    if not (numbers := list(_NUMBER.finditer(said))):
        raise InputError("That rule has no number in it.")
    number = numbers[0]
    marked = f"{said[: number.start()]}#{said[number.end() :]}".replace("-", " ")
    found = (sign for form, sign in known["comparisons"].items() if re.search(form, marked))
    comparison, (subject, verb, at) = next(found, ""), next(_decided(said), ("", "approved", 0))
    if comparison and re.search(known["patterns"]["denial"], said[:at]):
        comparison = _OPPOSITE[comparison]
    unit = re.search(rf"# ([a-z]+)(?:['’]s?)?(?: ({known['patterns']['qualifier']})\b)?", marked)
    fact = " ".join(filter(None, unit.groups())) if unit and not _is("stop", unit[1]) else "number"
    fact = "amount" if number[1] else "percent" if number[3] else fact
    value = number[2].replace(",", "")
    # A round number, so that the range does not tell where in it the threshold lies.
    ends = (step * 10**power for power in range(1, 12) for step in (1, 1.5, 2, 3, 6))
    high = next(end for end in ends if end >= 1.5 * float(value))
    sketch = Sketch(subject, verb, fact, comparison or "<=", value, "0", str(int(high)))
    is_whole = len(numbers) == 1 and not re.search(known["patterns"]["proviso"], said)
    return sketch, bool(subject and comparison and is_whole)


def _decided(said: str) -> Iterator[tuple[str, str, int]]:
    """What may be decided, the word that grants it, and where its verb starts. Best first."""
    for form, done in wording("cases")["verbs"].items():
        if verb := re.search(rf"\b(?:{form})\b", said):
            for side in (said[verb.end() :], said[: verb.start()]):  # "Fees are waived."
                words = [it for it in re.findall(r"[\w'’$£€-]+|,", side) if not _is("article", it)]
                plain = takewhile(lambda it: it[0].isalpha() and not _is("stop", it), words)
                if subject := " ".join([*plain][-3:]):
                    yield re.sub(r"(?<=[^siu])s$", "", subject), done, verb.start()
    for form, noun in wording("cases")["nouns"].items():
        if verb := re.search(rf"\b(?:{form})\b", said):
            yield noun, "approved", verb.start()


def _is(pattern: str, word: str) -> bool:
    return bool(re.fullmatch(wording("cases")["patterns"][pattern], word))


def form(text: str, rule: Place, seen: Mapping[str, object]) -> Html:
    words = words_for_a_person(edits.file_of(text), rule)
    controls = []
    for name, value in asdict(sketch_of(words)[0]).items():
        named = {"name": name, "id": f"new-case-{name}"}
        control = el("input", value=value, autocomplete="off", **named)
        chooser = select(COMPARISONS, value, **named)
        controls.append(el("label", _LABELS[name], chooser if name == "comparison" else control))
    add = button("Add the case", "edit.add_case", {**seen, "place": rule}, class_="primary")
    return el(
        "div",
        el("h3", "A kind of case"),
        el("p", el("q", words)),
        el("div", controls, class_="form"),
        el("div", add, button("Cancel", "edit.begin_case", {}), class_="bar"),
        data_fields=True,
    )


def with_case(text: str, rule: Place, sketch: Sketch, is_a_guess: bool = False) -> str:
    """The rule becomes a case, and a decision check for that case alone."""
    policy, document = policy_of(text), edits.document_of(text)
    old, subject = table_at(edits.file_of(text), rule), " ".join(sketch.subject.lower().split())
    fact = "_".join(re.findall(r"[a-z0-9]+", sketch.fact.lower()))
    if not (stem := "-".join(re.findall(r"\w+", subject))) or not sketch.verb.strip():
        raise InputError("Say what is decided, and the word that says yes to it.")
    if not fact.isidentifier() or fact in RESERVED:
        raise InputError("Name the number that decides in a word or two, such as “days late”.")
    try:
        low, high, threshold = int(sketch.low), int(sketch.high), float(sketch.threshold)
    except ValueError:
        raise InputError("The threshold is a number, and the range has whole numbers.") from None
    if not low <= threshold <= high or low == high:
        raise InputError("The range has to hold the threshold, so that cases fall on both sides.")
    kind = stem if all(stem != it.name for it in policy.kinds) else edits.unused_name(stem, policy)
    for table in (it for it in document.get("check", ()) if it["kind"] == "decision"):
        if not re.fullmatch(r"kind == '[^']*'", when := table.get("when", "")):
            table["when"] = f"({when}) and kind != '{kind}'" if when else f"kind != '{kind}'"
    del document["check"][rule[1]]
    origin = {key: old[key] for key in ("source", "section") if key in old}
    check = {"id": old["id"], "kind": "decision", "penalty": max(_PENALTY, old["penalty"])}
    check |= {"says": wording("cases")["says"].format(subject=subject), "when": f"kind == '{kind}'"}
    check |= {"subject": [subject], "approve": [sketch.verb.strip()]}
    edits.append_table(document, "check", check | origin)
    case = {
        "kind": kind,
        "eligible": f"{fact} {sketch.comparison} {threshold:.15g}",
        "rule": words_for_a_person(edits.file_of(text), rule),
        "messages": [each.replace("{subject}", subject) for each in wording("cases")["messages"]],
    }
    origin |= {"confirmed": False} if is_a_guess else {}
    return _with(document, policy, case | origin, {fact: {"min": low, "max": high}})


def with_cases_to_train_on(text: str) -> tuple[str, list[str]]:
    """With a sentence for each change. A policy that has cases of its own is left as it is, but for
    rules that nobody has yet confirmed."""
    had_cases, said = bool(policy_of(text).kinds), []
    for old in edits.file_of(text).get("check", ()):
        rule: Place = ["check", [it.id for it in policy_of(text).checks].index(old["id"])]
        words = words_for_a_person(edits.file_of(text), rule)
        if _NUMBER.search(in_digits(words)) and (not had_cases or old.get("confirmed") is False):
            sketch, is_sure = sketch_of(words)
            if is_sure:
                text = with_case(text, rule, sketch, is_a_guess=True)
                when = f"{sketch.fact} is {COMPARISONS[sketch.comparison]} {sketch.threshold}"
                said.append(f"“{words}” is now a kind of case: say yes when {when}.")
    if not policy_of(text).kinds:
        text = _with(edits.document_of(text), policy_of(text), wording("cases")["plain"], {})
        said.append("The rules had no kind of case, so a general enquiry was added to train on.")
    return text, said


def _with(document: Any, policy: Policy, case: Mapping[str, Any], facts: Mapping[str, Any]) -> str:
    """Once a policy has cases, its checks may use only their facts, and run only where they are."""
    values, needed = wording("cases")["values"], {}
    for check in (it for it in policy.checks if not it.rule.decider or not policy.kinds):
        for name in sorted(check.names - RESERVED):
            quoted = check.rule.type if isinstance(check.rule, Fact) else None
            given = (it.facts[name] for it in policy.kinds if name in it.facts)
            usual = next(given, values[quoted or policy.facts.types.get(name) or "truth"])
            is_a_range = isinstance(usual, range)
            needed[name] = {"min": usual[0], "max": usual[-1]} if is_a_range else list(usual)
    edits.append_table(document, "case", case)
    named = {} if values["name"] in needed.values() else {"customer": values["name"]}
    edits.set_facts(document["case"][-1], {**named, **needed, **facts})
    return edits.checked_text(document)


def with_examples(text: str, examples: Mapping[tuple[int, str], str]) -> str:
    """Each is added to `passes` or `fails` of the check with that index."""
    document = edits.document_of(text)
    for (index, key), example in examples.items():
        listed = document["check"][index].setdefault(key, [])
        if example not in listed:
            listed.insert(0, example)  # The Writer reads only the first few.
    return edits.checked_text(document)
