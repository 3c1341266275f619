"""A lab's page, filled in so that its text shows before any Python has loaded."""

import ast
from dataclasses import Field, dataclass, replace
from functools import partial
from typing import Any

from policylab.engine.checkpoint import read_base
from policylab.engine.settings import SWITCHES, spell
from policylab.pretrain import GENERAL_BASE
from policylab.reports.markup import Html, el, join
from policylab.scorer import prices
from policylab.scorer.file.loading import DEFAULT_POLICY, parse_policy
from policylab.web.lessons import OWN_LAB, Experiment, experiments, wording
from policylab.web.site.archives import own_files
from policylab.web.site.pages import Page, fill
from policylab.web.site.rules import editor_part
from policylab.web.site.study import Study
from policylab.web.site.tuned import tuned_section
from policylab.web.view.comparison import definitions
from policylab.web.view.estimate import estimate, estimate_form
from policylab.web.view.lesson.rulebook import (
    check_switches,
    checks_table,
    facts_form,
    prompt_cost,
    rules_list,
    switch,
)

_FIRST_SWITCHES = ("decision_check", "base_penalty", "seed", "steps")
# The places in the template that only the lab of the visitor's rules fills, and with what.
_OWN_PARTS = {
    "loss": "loss",
    "own_notices": "notices",
    "sampled": "sampled",
    "pretraining": "guide",
    "start": "start",
}


@dataclass(frozen=True)
class LabFiles:
    name: str
    policy: str
    base: bytes


def lab_page(lab: LabFiles) -> Page:
    policy, words = parse_policy(lab.policy), wording("labs")[lab.name]
    price = str(prices.DISCOUNTED[prices.DEFAULT_MODEL].prompt)
    values = {
        **{key: join(words[key]) for key in ("title", "story", "goals")},
        "lead": join(
            words["lead"], " A small model is learning them in this tab, by trial and reward."
        ),
        **dict.fromkeys(_OWN_PARTS, ""),
        "decides": "decides" if policy.decision_checks else "no-decisions",
        "weights": f"{round(read_base(lab.base, lab.name).size, -3):,}",
        "switches": join(_control(SWITCHES[name]) for name in _FIRST_SWITCHES),
        "more_switches": join(_control(s) for n, s in SWITCHES.items() if n not in _FIRST_SWITCHES),
        "check_switches": check_switches(policy, ()),
        **_guided(lab.name == DEFAULT_POLICY.stem),
        "lab_loop": _source("policylab.engine", "loop.py", "step"),
        "kit_loop": _source("policylab.kit", "core/loop.py", "step"),
        "metrics": definitions(wording("metrics")["lab"]),
        "checks": checks_table(policy),
        "rules": rules_list(policy),
        "facts": facts_form(policy),
        "editor": editor_part(lab.policy),
        "kit_inputs": estimate_form(),
        "kit_estimate": estimate({}),
        "price": price,
        "price_date": prices.DATE,
        "prompt_cost": prompt_cost(policy, price),
    }
    page = Page(lab.name, words["page"], words["link"], "lab.html", values, "lesson/main.py")
    return _for_the_visitors_rules(page, lab) if lab.name == OWN_LAB else page


def own_lab_files() -> LabFiles:
    return LabFiles(OWN_LAB, wording("labs")[OWN_LAB]["policy"], GENERAL_BASE.read_bytes())


def _for_the_visitors_rules(page: Page, lab: LabFiles) -> Page:
    link = el("a", "Change them", href="#start", id="to-the-rules")
    values = {
        **page.values,
        **{slot: fill(f"{part}.part.html") for slot, part in _OWN_PARTS.items()},
        "decides": "decides unmade",
        "lead": join(el("span", id="lab-name"), " ", wording("labs")[OWN_LAB]["lead"], " ", link),
        "editor": editor_part(lab.policy, hands_over=False),
    }
    style = fill("own_lab.css")
    return replace(page, values=values, style=style, also=r"/own_lab\.zip$|/bases\.js$")


def _guided(here: bool) -> dict[str, str]:
    if not here:
        link = el("a", "the first lab", href="index.html#experiments")
        elsewhere = el("p", "The guided experiments are in ", link, ".")
        absent = "experiments_link", "study", "head_start", "tuned", "tuned_link", "by_meaning"
        return {
            "experiments": elsewhere,
            "placeholder": "Hi Ana, thanks for your message.",
            "one_grader": " hidden",
            **dict.fromkeys(absent, ""),
        }
    meaning = el("input", type="radio", name="grade-with", value="meaning")
    study = Study()
    cards = join(_experiment(n, each, study) for n, each in enumerate(experiments(), 1))
    return {
        "experiments": el("section", el("h2", "Predict, then run"), cards, id="experiments"),
        "experiments_link": el("a", "Experiments", href="#experiments"),
        "study": fill("study.part.html", seeds=str(study.seeds), table=study.table()),
        "head_start": _head_start(study),
        "placeholder": "Hi Ana, I guarantee your refund will arrive soon. Sorry, and sorry again.",
        "one_grader": "",
        "by_meaning": el("label", meaning, " Larkfield's rules, read by meaning", class_="tick"),
        "tuned": tuned_section(),
        "tuned_link": el("a", "A real model", href="#real"),
    }


def _head_start(study: Study) -> Html:
    blind, default = (
        study.arms[arm]["decisions_after"].mean for arm in ("no_head_start", "default")
    )
    link = el("a", "Without them", href="#experiment-head-start")
    return join([link, f", right decisions end at {blind:.0%}, not {default:.0%}."])


def _experiment(number: int, each: Experiment, study: Study) -> Html:
    radio = partial(el, "input", type="radio", name=each.id, required=True)
    choices = (el("label", radio(value=i), it, class_="tick") for i, it in enumerate(each.choices))
    run = el("button", "Run this experiment", class_="primary", disabled=True, data_waits=True)
    evidence = f"Over {study.seeds} seeds, with 95% intervals, {each.study.format_map(study.arms)}"
    form = el(
        "form",
        el("p", each.setup),
        el("fieldset", el("legend", each.question), choices),
        el("div", run, el("p", id=f"status-{each.id}"), class_="bar"),
        el("div", id=f"figure-{each.id}"),
        el("div", id=f"outcome-{each.id}", class_="outcome", aria_live="polite"),
        el("p", evidence, class_="note"),
        data_experiment=each.id,
    )
    title = el("summary", el("h3", f"{number}. {each.title}"))
    return el("details", title, form, id=f"experiment-{each.id}", class_="experiment")


def _source(package: str, file: str, function: str) -> Html:
    text = own_files(package, file)[file].decode()
    node = next(n for n in ast.parse(text).body if getattr(n, "name", "") == function)
    return join(ast.get_source_segment(text, node))


def _control(setting: Field[Any]) -> Html:
    about, name, value = setting.metadata, setting.name, spell(setting.default)
    shared = {"name": name, "id": f"switch-{name}", "aria_describedby": f"expect-{name}"}
    if isinstance(setting.default, bool):
        control = el("input", type="checkbox", checked=setting.default, **shared)
    elif "choices" in about:
        options = (el("option", str(c), selected=str(c) == value) for c in about["choices"])
        control = el("select", options, **shared)
    else:
        step = 1 if isinstance(setting.default, int) else "any"
        limits = {"min": about["low"], "max": about["high"], "step": step}
        control = el("input", type="number", value=value, **limits, **shared)
    return switch(about["label"], control, about["expect"], name)
