"""An invented help desk's export, of any size. Its wording is in month.toml.

    python dev.py bench month                      writes replies/sample/month.csv again
    python dev.py bench month -o FILE --replies 50000 --months 3 --seed 1

Replies are mostly distinct, but their sentences recur. bench/varied.py has replies whose do not.
"""

import argparse
import csv
import io
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any, TypeVar

from policylab.reports.outputs import write_whole

T = TypeVar("T")
Table = Mapping[str, Any]

WORDING = Path(__file__).with_suffix(".toml")
SAMPLE, SAMPLE_REPLIES = Path(__file__).parents[1] / "replies" / "sample" / "month.csv", 240
HEADINGS = (
    *("Ticket #", "Sent at", "Author", "Role", "Customer name", "Body", "Public"),
    "Days since delivery",
)
YEAR, MONTH, OPENS, CLOSES = 2026, 9, 8, 18

_HABIT = re.compile(r"\[(\w+): ([^][~]*) ~ ([^][]*)\]")
_CHOICE, _SLOT = re.compile(r"\{([^{}]*)\}"), re.compile(r"<(\w+)>")


class Writer:
    """Every choice is dealt as from a deck, so that no wording comes again before the others have."""

    def __init__(self, wording: Table, random: Random) -> None:
        self._wording, self._random = wording, random
        self._decks: dict[str, list[Any]] = {}

    def deal(self, name: str, cards: Sequence[T]) -> T:
        if not self._decks.get(name):
            self._decks[name] = self._random.sample(cards, len(cards))
        card: T = self._decks[name].pop()
        return card

    def story(self, most_replies: int) -> Table:
        stories = [each for each in self._wording["story"] for _ in range(each["weight"])]
        while _replies_in(story := self.deal("story", stories)) > most_replies:
            continue
        return dict(story)

    def facts(self, story: Table) -> dict[str, Any]:
        wording, random = self._wording, self._random
        first, last = (
            self.deal(key, wording[key].split()) for key in ("first_names", "last_names")
        )
        shelf = story.get("goods") or random.choice(list(wording["goods"]))
        return {
            **self.deal(shelf, wording["goods"][shelf]),
            **{key: self.deal(key, wording["words"][key]) for key in ("day", "street")},
            "first": first,
            "customer": f"{first} {last}",
            "email": f"{first}.{last}@example.com".lower().replace("'", ""),
            "phone": random.choice(("({}) 555-01{}", "{}-555-01{}")).format(
                random.choice((206, 303, 415, 617, 802)), random.randint(10, 99)
            ),
            "order": f"QB-{random.randint(40_000, 79_999)}",
            "days": random.randint(*story["days"]) if "days" in story else "",
        }

    def write(self, text: str, facts: Table, habits: Mapping[str, float]) -> str:
        def slot(match: re.Match[str]) -> str:
            name = match[1]
            return str(facts[name] if name in facts else self.deal(name, words[name]))

        def habit(match: re.Match[str]) -> str:
            return match[2] if self._random.random() < habits.get(match[1], 0) else match[3]

        words = self._wording["words"]
        while any(mark in text for mark in "[{<"):
            before = text
            text = _HABIT.sub(habit, text)
            if text == before:
                text = _CHOICE.sub(lambda match: self.deal(match[0], match[1].split("|")), text)
            if text == before and (text := _SLOT.sub(slot, text)) == before:
                raise ValueError(f"{WORDING.name}: a bracket is not closed in: {text}")
        return text


def write_month(path: Path, replies: int, months: int = 1, seed: int = 0) -> None:
    """A CSV with exactly this many public replies by agents, among customers' turns and notes."""
    wording, random = tomllib.loads(WORDING.read_text(encoding="utf-8")), Random(seed)
    writer, agents = Writer(wording, random), wording["agent"]
    years, month = divmod(MONTH - 1 + months, 12)
    start, end = datetime(YEAR, MONTH, 1), datetime(YEAR + years, month + 1, 1)
    days = [start + timedelta(day) for day in range((end - start).days - 1)]
    days = [day for day in days if day.weekday() < 5]
    quotas = [replies * agent["share"] // SAMPLE_REPLIES for agent in agents]
    quotas[0] += replies - sum(quotas)
    tickets = []
    for agent, left in zip(agents, quotas, strict=True):
        while left:
            day = writer.deal(agent["name"], days[int(agent.get("from", 0) * len(days)) :])
            is_later = day - start > (end - start) / 2
            habits = agent.get("second_half", agent["habits"]) if is_later else agent["habits"]
            story = writer.story(left)
            tickets.append(list(_turns(writer, story, agent, habits, _times(day, random))))
            left -= _replies_in(story)
    tickets.sort()
    for first in tickets[:1]:
        sent, author, _, customer, _, _, fact = first[-1]
        first.append((sent, author, "Agent", customer, wording["label"], "No", fact))
    text = io.StringIO()
    rows = ((f"SAMPLE-{n}", *turn) for n, turns in enumerate(tickets, 1001) for turn in turns)
    csv.writer(text, lineterminator="\n").writerows([HEADINGS, *rows])
    write_whole({Path(path): text.getvalue().encode()})


def _replies_in(story: Table) -> int:
    return sum(turn.startswith("A") for turn in story["turns"])


def _turns(
    writer: Writer, story: Table, agent: Table, habits: Mapping[str, float], times: Iterator[str]
) -> Iterator[tuple[str, ...]]:
    facts = writer.facts(story)
    for turn in story["turns"]:
        who, text = turn.split(" ", 1)
        text = agent["hello"] + text + agent["goodbye"] if who == "A" else text
        author, role = (facts["customer"], "Customer") if who == "C" else (agent["name"], "Agent")
        body, public = writer.write(text, facts, habits), "No" if who == "N" else "Yes"
        yield next(times), author, role, facts["customer"], body, public, str(facts["days"])


def _times(day: datetime, random: Random) -> Iterator[str]:
    """A ticket's turns follow within hours. After closing time, they go on the next morning."""
    time = day + timedelta(hours=OPENS, minutes=random.randrange(60 * (CLOSES - OPENS)))
    while True:
        yield f"{time:%Y-%m-%d %H:%M}"
        time += timedelta(minutes=random.randint(4, 100))
        if time.hour >= CLOSES:
            time += timedelta(hours=24 - CLOSES + OPENS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=SAMPLE)
    parser.add_argument("--replies", type=int, default=SAMPLE_REPLIES)
    parser.add_argument("--months", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    write_month(options.output, options.replies, options.months, options.seed)
