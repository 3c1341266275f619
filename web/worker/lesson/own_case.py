"""Asking the small model things outside a run: a visitor's own case, and what it could not learn."""

from collections.abc import Iterator, Mapping
from copy import copy
from random import Random

from policylab.engine.bases import obstacles
from policylab.engine.evaluation import evaluate
from policylab.reports.markup import Html, el, join
from policylab.reports.reply import case_card, fact_text, marked, spoken, verdict
from policylab.scorer.cases import Case, CaseKind
from policylab.scorer.errors import InputError
from policylab.scorer.language.patterns import SlowPatternError
from policylab.scorer.policy import Policy
from policylab.web.view.lesson.inside import case_form
from policylab.web.worker.core.policies import case_of
from policylab.web.worker.lesson.model import lab
from policylab.web.worker.lesson.state import Work
from policylab.web.worker.lesson.training import taught, trainable

_RANDOM = Random()


def in_the_way(policy: str) -> list[str]:
    try:
        return obstacles(lab.sampler(), taught(policy))
    except (InputError, SlowPatternError) as error:
        return [f"It can grade, but not train: {error}"]


def case_fields(policy: str, fields: Mapping[str, str], anew: bool = True) -> Html:
    """A case of the chosen kind. Unless it is drawn anew, what the visitor has typed stays."""
    rules = trainable(policy)
    kind = next((each for each in rules.kinds if each.name == fields.get("kind")), rules.kinds[0])
    case = kind.draw(_RANDOM)
    values = {name: fact_text(value) for name, value in case.facts.items()}
    message = case.message
    if not anew:
        values = {name: fields.get(name, value) for name, value in values.items()}
        message = fields.get("message", "")
        if message in _stock_messages(rules, fields) and kind.messages:
            message = kind.case(values, _RANDOM.choice(kind.messages), eligible=False).message
    return case_form(rules, kind, values, message)


def replies_to(policy: str, work: Work, fields: Mapping[str, str]) -> Html:
    rules = trainable(policy)
    case = case_of(rules, fields)
    for name in fields.keys() - case.facts.keys() - {"kind", "message"}:
        raise InputError(f"Fill in “{spoken(name)}”.")
    kind = next((kind for kind in rules.kinds if kind.name == case.kind), None)
    warnings = [el("p", each, class_="notice") for each in _strange(kind, case)] if kind else []
    models = {"The base": lab.sampler()}
    for title, snapshot in (("Trained", work.trained), ("In use", work.in_use)):
        if snapshot:
            models[f"{title}: {snapshot}"] = lab.sampler(snapshot)
    seed = copy(_RANDOM).getrandbits(32)  # The same again, if the reader has to be waited for.
    sides = []
    for name, model in models.items():
        score = next(evaluate(model, rules, [case], seed))
        judged = el("div", verdict(rules, score), class_="verdict")
        sides.append(el("div", el("p", el("b", name)), marked(score), judged))
    _RANDOM.getrandbits(32)
    shown = el("div", sides, class_="side-by-side")
    return join(_unknown_words(case), warnings, case_card(rules, case), shown)


def _unknown_words(case: Case) -> Html:
    if named := ", ".join(f"“{word}”" for word in lab.base.vocabulary.unknown_words(case)):
        return el("p", f"The model does not know {named}. Each is a blank to it.", class_="notice")
    return el("p", "The model knows every word of this case.", class_="note")


def _stock_messages(policy: Policy, fields: Mapping[str, str]) -> set[str]:
    return {
        kind.case(fields, message, eligible=False).message
        for kind in policy.kinds
        for message in kind.messages
    }


def _strange(kind: CaseKind, case: Case) -> Iterator[str]:
    """Facts unlike any that the model has met. One that cannot be so is refused."""
    vocabulary = lab.base.vocabulary
    for name, value in case.facts.items():
        usual, label = kind.facts.get(name, ()), f"“{spoken(name)}”"
        if not usual or value in usual:
            continue
        numbers = [each for each in usual if isinstance(each, int | float)]
        if isinstance(value, int | float) and numbers and value < 0 <= min(numbers):
            raise InputError(f"{label} cannot be negative.")
        if isinstance(usual, range):
            yield f"Training shows {label} only from {usual[0]} to {usual[-1]}."
        elif not vocabulary.knows_value(kind.name, name, value):
            offered = ", ".join(dict.fromkeys(map(fact_text, usual)))
            yield f"It cannot write this {spoken(name)}, so expect a gap or another. It knows: {offered}."
