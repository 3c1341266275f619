"""Goals in words, such as "compliant at least 90%; steps at most 120"."""

import operator
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from policylab.scorer.errors import InputError, suggest
from policylab.scorer.language.amounts import whole_numbers_in_words
from policylab.scorer.language.text import words_of

MAX_LENGTH = 2_000
MAX_DIGITS, MAX_DECIMALS = 9, 6  # Of a bound, before and after its point.
PLACES = 9  # Figures are compared to this many decimals, which float noise does not reach.

_Test = Callable[[float, float], bool]
_MORE, _LESS = "(?:more|greater|higher|larger|bigger)", "(?:less|fewer|lower|smaller)"
# Each relation's test, its opposite, and the words for it.
_RELATIONS: dict[str, tuple[_Test, str, str]] = {
    "at least": (
        operator.ge,
        "below",
        rf"at (?:the )?least|{_MORE} than or equal to|at or (?:above|over)|min(?:imum)?|>=|≥|=>|\+"
        rf"|or (?:{_MORE}|above|over|better|up)|upwards",
    ),
    "at most": (
        operator.le,
        "above",
        rf"at (?:the )?most|{_LESS} than or equal to|at or (?:below|under)|max(?:imum)?|<=|≤"
        rf"|or (?:{_LESS}|below|under)|up to|within|capp?(?:ed)?|limit(?:ed)?|tops",
    ),
    "above": (operator.gt, "at most", rf"above|over|{_MORE} than|exceeds?|exceeding|beyond|>"),
    "below": (operator.lt, "at least", rf"below|under|beneath|{_LESS} than|<"),
}
_UPWARDS = r"reach(?:es)?|hits?|achieves?|raise|increase|improve"
_DENIAL = r"not?|never|cannot|without|avoid|[a-z]+n't|dont"
_NUMBER = (
    r"(?P<number>-?(?:[1-9]\d{0,2}(?:,\d{3})+|\d*[.,]\d+|\d+))"
    r"(?: ?(?P<percent>%|per ?cent\b)|(?: out of | in | of | ?/ ?)(?P<of>[1-9]\d{0,8})\b)?"
)
# Any other word may narrow a goal ("on refunds"), and is never passed over.
_FILLER = words_of(
    """a aim all also an are at average be being by can case cases do drop drops equal equals
    ensure fall falls for get gets give go goal goes has have i i'd i'm in is it keep kept let
    level like make me mean message messages metric model must my need needs of on only our overall
    percentage please rate remain remains replies reply require required rise rises see shall share
    should stay stays sure take takes target that the then there time to total training us use uses
    want wants we we'd will wish would"""
)
_PRIORITY = re.compile(r".*?\b(?:prioriti[sz]e|(?:give )?priority(?: to| is|:)) (?:the )?(.+)")
_RANGE = re.compile(r"\bbetween (\S+?)(%?) and (\S+?)( ?%| per ?cent)?(?=[ ;]|[,.](?!\d)|$)")
_BETWEEN_GOALS = re.compile(r"[;\r\n!&]|[,.](?!\d)|\b(?:and|but|while|with)\b")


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
        return digits.rstrip("0").removesuffix(".") + ("%" if self.share else "")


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
    clauses = (" ".join(clause.split()) for clause in _BETWEEN_GOALS.split(_plain(text)))
    limits, priority = [], None
    for clause in filter(None, clauses):
        try:
            if wish := _PRIORITY.fullmatch(clause):
                priority = _priority(wish[1], priority, priorities)
            elif not _FILLER.issuperset(clause.split()):
                limits += _goals(clause, by_name)
        except InputError as error:
            raise InputError(f'The goal "{clause}": {error}') from None
    return Goals(limits, priority)


def _plain(text: str) -> str:
    """In lower case, with numbers as digits, and no "and" within a range."""
    text = unicodedata.normalize("NFKC", text).lower().replace("−", "-").replace("’", "'")
    for (start, end), number in reversed(list(whole_numbers_in_words(text))):
        text = f"{text[:start]}{number}{text[end:]}"
    text = re.sub(r"(?m)^\s*[-*•] ", "", re.sub(r"\bzero\b", "0", text))
    return _RANGE.sub(r"from \1\2 to \3\4", text)


def _priority(wanted: str, earlier: str | None, priorities: Sequence[str]) -> str:
    if wanted not in priorities:
        raise InputError(f'unknown priority "{wanted}". {suggest(wanted, priorities)}')
    if earlier not in (None, wanted):
        raise InputError(f'"{earlier}" has priority already. Keep one.')
    return wanted


def _goals(clause: str, by_name: Mapping[str, Metric]) -> list[Goal]:
    """One goal, or the two ends of a range."""
    if ends := re.search(r"\bfrom ([\d.,]+)%? to (\S+?)( ?%| per ?cent)?(?= |$)", clause):
        limits = f"at least {ends[1]}{ends[3] or ''}", f"at most {ends[2]}{ends[3] or ''}"
        return [_goal(clause.replace(ends[0], limit), by_name) for limit in limits]
    return [_goal(clause if re.search(r"\d", clause) else re.sub(r"\bno\b", "0", clause), by_name)]


def _goal(clause: str, by_name: Mapping[str, Metric]) -> Goal:
    """A metric, a number and the words for a relation, in any order."""
    names, rest = _taken("|".join(map(re.escape, sorted(by_name, key=len, reverse=True))), clause)
    numbers, rest = list(re.finditer(_NUMBER, rest)), re.sub(_NUMBER, " ", rest)
    relations = []
    for relation, (_, _, words) in _RELATIONS.items():
        said, rest = _taken(words, rest)
        relations += [relation for _ in said]
    upwards, rest = _taken(_UPWARDS, rest)
    denials, rest = _taken(_DENIAL, rest)
    unknown = " ".join(word for word in re.findall(r"[^\s:=()]+", rest) if word not in _FILLER)
    metrics = {by_name[name].name: by_name[name] for name in names}
    if unknown and not metrics and len(numbers) == 1:
        known = {metric.name for metric in by_name.values()}
        raise InputError(f'unknown metric "{unknown}". {suggest(unknown, known)}')
    if unknown or len(metrics) != 1 or len(numbers) != 1 or max(map(len, (relations, denials))) > 1:
        cause = f'"{unknown}" was not understood, so ' if unknown and metrics else ""
        example = f"{next(iter(by_name))} at least 90%"
        raise InputError(f'{cause}write a metric and a limit, such as "{example}".')
    (metric,) = metrics.values()
    bound = _bound(metric, numbers[0])
    if relations:
        return Goal(metric, _RELATIONS[relations[0]][1] if denials else relations[0], bound)
    # At either end of a share, only one way can be meant.
    if not denials and (upwards or (metric.share and bound in (0, 1))):
        return Goal(metric, "at least" if bound else "at most", bound)
    ways = (f'"{Goal(metric, relation, bound)}"' for relation in ("at least", "at most"))
    raise InputError(f"say which way: {' or '.join(ways)}.")


def _taken(words: str, text: str) -> tuple[list[str], str]:
    """Each place where the text has these words, whole, and the text without them."""
    whole = re.compile(rf"(?:(?<![a-z'])|(?![a-z]))(?:{words})(?:(?![a-z'])|(?<![a-z]))")
    return whole.findall(text), whole.sub(" ", text)


def _bound(metric: Metric, said: re.Match[str]) -> float:
    digits, out_of = said["number"], 100 if said["percent"] else int(said["of"] or 0)
    grouped = not metric.share and re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", digits)
    if not grouped and digits.count(",") > 1:
        raise InputError("a share lies between 0% and 100%.")
    number = digits.replace(",", "" if grouped else ".")
    whole, point, decimals = number.lstrip("-").partition(".")
    if len(whole) > MAX_DIGITS or len(decimals.rstrip("0")) > MAX_DECIMALS:
        raise InputError(f"a limit has at most {MAX_DIGITS} digits and {MAX_DECIMALS} decimals.")
    if out_of and not metric.share:
        raise InputError(f"{metric.name} is not a share, so write a plain number.")
    bound = float(number) / (out_of or 1) or 0.0
    if metric.share and not 0 <= bound <= 1:
        raise InputError("a share lies between 0% and 100%. Write it with a percent sign.")
    if metric.share and bound and not (out_of or point):
        raise InputError(f"{metric.name} is a share, not a count. Write 1% or 100%.")
    return bound
