"""The workbench's page: its four steps, the sample month, and forgetting."""

import asyncio

import js
from dom import by_id, on, problem_in, say
from helper import Helper
from intake import Intake
from results import Results
from reviewing import Reviewing
from rules import Rules

SAMPLE = "Invented sample month.csv"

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
    if by_id("sample").getAttribute("data-pressed"):
        await open_sample()
    elif reviewing.wanted:
        reviewing.grade()
    on("sample", "click", lambda _: open_sample())


async def open_sample() -> None:
    theirs = intake.box.value.strip() or any(file["name"] != SAMPLE for file in intake.files)
    if theirs and not js.confirm("Put your replies aside for the sample? Your marks are kept."):
        return
    say("sample-status", "Opening…")
    month = await (await js.lab.files.shelf()).fetched(js.lab.app + "sample.csv", SAMPLE)
    answer = await helper.ask("intake", "sample_policy")
    problem = problem_in(answer) or ("The sample could not be downloaded." if month == "[]" else "")
    say("sample-status", problem)
    if not problem:
        intake.clear()
        await rules.adopt(answer.text)
        await intake.add(month)
        reviewing.grade(reveal=True)


def forget() -> None:
    if js.confirm("Remove your replies and your marks from this browser? Your rules stay."):
        intake.clear()
        reviewing.marking.take("")


on("forget", "click", lambda _: forget())
asyncio.create_task(arrive())
