"""Goals in words, such as "compliant at least 90%; steps at most 120"."""

import operator
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from policylab.scorer.errors import InputError, suggest

MAX_LENGTH = 2_000
MAX_DIGITS, MAX_DECIMALS = 9, 6  # Of a bound, before and after its point.
PLACES = 9  # Figures are compared to this many decimals, which float noise does not reach.

_Test = Callable[[float, float], bool]
_MORE, _LESS = "(?:more|greater|higher|larger|bigger)", "(?:less|fewer|lower|smaller)"
# Each relation's test, the words for it before a number, and those after one.
_RELATIONS: dict[str, tuple[_Test, str, str]] = {
    "at least": (
        operator.ge,
        rf"at least|not? {_LESS} than|not (?:below|under)|{_MORE} than or equal to|min(?:imum)?|>=|≥",
        rf"or (?:{_MORE}|above|over)|\+",
    ),
    "at most": (
        operator.le,
        rf"at most|not? {_MORE} than|not (?:above|over)|{_LESS} than or equal to|max(?:imum)?|up to|<=|≤",
        rf"or (?:{_LESS}|below|under)",
    ),
    "above": (operator.gt, rf"above|over|{_MORE} than|exceeds?|>", "(?!)"),
    "below": (operator.lt, rf"below|under|{_LESS} than|<", "(?!)"),
}
_BEFORE = "|".join(before for _, before, _ in _RELATIONS.values())
_AFTER = "|".join(after for _, _, after in _RELATIONS.values())
_NUMBER = r"-?(?:[1-9]\d{0,2}(?:,\d{3})+|\d*[.,]\d+|\d+)|zero"
_BOUND = (
    rf"(?:(?P<before>{_BEFORE}) ?)?(?P<number>{_NUMBER}) ?(?P<percent>%|per ?cent)?"
    rf"(?: ?(?P<after>{_AFTER}))?"
)
_LINK = r"(?: (?:is|are|of|equals|(?:should|must|has to)(?: be)?))?(?::| ?=)?"
_FORMS = (re.compile(rf"{_BOUND} (?P<name>\D+)"), re.compile(rf"(?P<name>.+?){_LINK} ?{_BOUND}"))
_PRIORITY = re.compile(r"prioriti[sz]e (.+)")
_BETWEEN_GOALS = re.compile(r"[;\r\n]|[,.](?!\d)|\band\b")


@dataclass(frozen=True)
class Metric:
    """A share runs from 0 to 1, and is written as a percentage."""

    name: str
    means: str
    share: bool = False
    also: Sequence[str] = ()

    def spell(self, value: float, keeping: Callable[[float], object] = bool) -> str:
        """With few decimals, but enough to keep `keeping(value)`. Nearly 100% is never 100%."""
        places = places_for(value, lambda v: (keeping(v), bool(v), self.share and v == 1))
        digits = f"{100 * value:.{places - 2}f}" if self.share else f"{value:,.{places}f}"
        return digits.rstrip("0").removesuffix(".") + "%" * self.share


def places_for(value: float, keeping: Callable[[float], object]) -> int:
    """The fewest decimals, from three up, whose rounding does not change `keeping(value)`."""
    kept = keeping(round(value, PLACES))
    return next((n for n in range(3, PLACES) if keeping(round(value, n)) == kept), PLACES)


@dataclass(frozen=True)
class Goal:
    metric: Metric
    relation: str
    bound: float

    def is_met(self, measured: Mapping[str, float]) -> bool:
        """What was not measured has not been shown, and so is not met."""
        value, (test, *_) = measured.get(self.metric.name), _RELATIONS[self.relation]
        return value is not None and test(round(value, PLACES), round(self.bound, PLACES))

    def spell(self, value: float) -> str:
        """A figure that reads as on the side of the bound where it is."""
        bound = round(self.bound, PLACES)
        return self.metric.spell(value, lambda shown: (shown < bound, shown > bound))

    def __str__(self) -> str:
        return f"{self.metric.name} {self.relation} {self.spell(self.bound)}"


@dataclass(frozen=True)
class Goals:
    limits: Sequence[Goal] = ()
    priority: str | None = None


def read_goals(text: str, metrics: Sequence[Metric], priorities: Sequence[str] = ()) -> Goals:
    if len(text) > MAX_LENGTH:
        raise InputError(f"The goals are longer than {MAX_LENGTH:,} characters.")
    by_name = {name: metric for metric in metrics for name in (metric.name, *metric.also)}
    plain = unicodedata.normalize("NFKC", text).lower().replace("−", "-")
    clauses = (" ".join(clause.split()) for clause in _BETWEEN_GOALS.split(plain))
    limits, priority = [], None
    for clause in filter(None, clauses):
        try:
            if wish := _PRIORITY.fullmatch(clause):
                priority = _priority(wish[1], priority, priorities)
            else:
                limits.append(_goal(clause, by_name))
        except InputError as error:
            raise InputError(f'The goal "{clause}": {error}') from None
    return Goals(limits, priority)


def _priority(wanted: str, earlier: str | None, priorities: Sequence[str]) -> str:
    if wanted not in priorities:
        raise InputError(f'unknown priority "{wanted}". {suggest(wanted, priorities)}')
    if earlier not in (None, wanted):
        raise InputError(f'"{earlier}" has priority already. Keep one.')
    return wanted


def _goal(clause: str, by_name: Mapping[str, Metric]) -> Goal:
    clause = re.sub(r"^no (?=\D+$)", "0 ", clause)
    parts = _FORMS[0].fullmatch(clause) or _FORMS[1].fullmatch(clause)
    if not parts or (parts["before"] and parts["after"]):
        example = next(iter(by_name))
        raise InputError(f'write a metric and a limit, such as "{example} at least 90%".')
    if not (metric := by_name.get(parts["name"])):
        known = {metric.name for metric in by_name.values()}
        raise InputError(f'unknown metric "{parts["name"]}". {suggest(parts["name"], known)}')
    bound = _bound(metric, parts["number"].replace("zero", "0"), bool(parts["percent"]))
    for relation, (_, before, after) in _RELATIONS.items():
        if re.fullmatch(before, parts["before"] or "") or re.fullmatch(after, parts["after"] or ""):
            return Goal(metric, relation, bound)
    if metric.share and bound in (0, 1):  # At either end, only one way can be meant.
        return Goal(metric, "at least" if bound else "at most", bound)
    ways = (f'"{Goal(metric, relation, bound)}"' for relation in ("at least", "at most"))
    raise InputError(f"say which way: {' or '.join(ways)}.")


def _bound(metric: Metric, digits: str, percent: bool) -> float:
    grouped = not metric.share and re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", digits)
    if not grouped and digits.count(",") > 1:
        raise InputError("a share lies between 0% and 100%.")
    number = digits.replace(",", "" if grouped else ".")
    whole, point, decimals = number.lstrip("-").partition(".")
    if len(whole) > MAX_DIGITS or len(decimals.rstrip("0")) > MAX_DECIMALS:
        raise InputError(f"a limit has at most {MAX_DIGITS} digits and {MAX_DECIMALS} decimals.")
    if percent and not metric.share:
        raise InputError(f"{metric.name} is not a share, so leave out the percent sign.")
    bound = float(number) / (100 if percent else 1) or 0.0
    if metric.share and not 0 <= bound <= 1:
        raise InputError("a share lies between 0% and 100%. Write it with a percent sign.")
    if metric.share and bound and not (percent or point):
        raise InputError(f"{metric.name} is a share, not a count. Write 1% or 100%.")
    return bound
