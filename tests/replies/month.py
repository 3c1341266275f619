"""An export whose faults are planted, so that its figures are known without the scorer."""

import csv
import io
from datetime import date, timedelta
from random import Random
from typing import NamedTuple

MARKUP = '<img src=x onerror="window.ran=1">'
AGENTS = {"Ada": 0.05, "Bo": 0.1, "Cy": 0.4, "Di": 0.2, "Ed": 0.15, MARKUP: 0.5}
FAULTS = {
    "calm": "Please calm down.",
    "policy": "That is company policy.",
    "long": "We will look at it again " + " ".join(f"w{n}" for n in range(60)) + ".",
}
RULEBOOK = f"""# Our rules

1. Never write "calm down".
2. Never write "company policy".
3. Keep each reply to 60 words or fewer.
4. Use your judgement about {MARKUP} in a ticket.
"""
POLICY = f"""format = 1
name = 'Ours {MARKUP}'
[reward]
words = [1, 60]
[[check]]
id = "calm"
kind = "forbid"
penalty = 3
says = 'Never write "calm down".'
phrases = ["calm down"]
[[check]]
id = "policy"
kind = "forbid"
penalty = 1
says = 'Never write "company policy".'
phrases = ["company policy"]
[[check]]
id = "judge"
kind = "review"
penalty = 2
says = 'Use your judgement about {MARKUP}.'
"""


class Planted(NamedTuple):
    agent: str
    day: date
    faults: list[str]


def month(rows, seed=0):
    """A CSV of this many rows, over three months, and what is true of each public reply in it."""
    random, text, truth = Random(seed), io.StringIO(), []
    lines = [["Ticket #", "Sent at", "Author", "Role", "Customer name", "Body", "Public"]]
    for ticket in range(rows):
        agent = random.choices(list(AGENTS), [30, 25, 20, 15, 9, 2])[0]
        day = date(2026, 7, 1) + timedelta(random.randrange(92))
        customer = random.choice(["Xiomara Quenneville", "Thaddeus Okonkwo"])
        faults = [name for name in FAULTS if random.random() < AGENTS[agent] / 2]
        reply = f"Hi {customer.split()[0]}, {MARKUP} we will ring 020 7946 0{ticket % 900 + 100}."
        turns = [
            (customer, "Customer", "Calm down? Write to me at xq@example.com.", "Yes"),
            (agent, "Agent", " ".join([reply, *map(FAULTS.get, faults)]), "Yes"),
            (agent, "Agent", "A note: calm down.", "No"),
        ][: min(3 if ticket % 10 == 0 else 2, rows + 1 - len(lines))]
        lines += [
            [ticket, f"{day} 09:3{at}", author, role, customer, body, public]
            for at, (author, role, body, public) in enumerate(turns)
        ]
        if len(turns) > 1:
            truth.append(Planted(agent, day, faults))
    csv.writer(text).writerows(lines)
    return text.getvalue(), truth


def counts(truth, key):
    """Compliant replies and all replies, by `key`."""
    found = {}
    for each in truth:
        good, n = found.get(key(each), (0, 0))
        found[key(each)] = good + (not each.faults), n + 1
    return found


def bars(markup, chart):
    """The first chart of this kind: each bar's label, count and n."""
    from bs4 import BeautifulSoup

    rows = BeautifulSoup(markup, "html.parser").select_one(f".by-{chart}").select("li")
    return {
        next(row.select_one(".label").strings): (int(row["data-count"]), int(row["data-n"]))
        for row in rows
    }
