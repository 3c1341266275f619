"""The workbench's page: its four steps, and forgetting."""

import asyncio

import js
from dom import by_id, on, say
from helper import Helper
from intake import Intake
from place import IS_SAMPLE
from results import Results
from reviewing import Reviewing
from rules import Rules

js.lab.started = True
helper = Helper("", patience=120)
rules = Rules(helper)
intake = Intake(helper, rules)
reviewing = Reviewing(helper, rules, intake)
results = Results(reviewing)


async def arrive() -> None:
    await intake.restore()
    await rules.settled()
    by_id("loading").hidden = True
    if IS_SAMPLE and not intake.files:
        say("batch-status", "The sample could not be downloaded. Reload the page to try again.")
    elif IS_SAMPLE or reviewing.wanted:
        reviewing.grade(reveal=not reviewing.wanted)


def forget() -> None:
    if js.confirm("Remove your replies and your marks from this browser? Your rules stay."):
        intake.clear()
        reviewing.marking.take("")


on("forget", "click", lambda _: forget())
asyncio.create_task(arrive())
