"""The mapping that follows from one choice about the files."""

from policylab.replies.mapping import Mapping
from policylab.scorer.errors import InputError
from policylab.web.worker.workbench.intake import Intake


def chosen(
    intake: Intake, what: str, text: str, layout: int = 0, holds: str = "", person: str = ""
) -> Mapping:
    """`text` is the value of the control, which is about `what`. A column `holds` a role."""
    mapping, people = intake.mapping, intake.people
    match what:
        case "column":
            return mapping.with_column(intake.layouts[layout], holds, text or None)
        case "dates":
            return mapping.with_day_first({"day": True, "month": False}.get(text))
        case "encoding":
            return mapping.with_encoding(text or None)
        case "nobody else":
            team = people.team
        case "team":
            team = _ticked(people.team, person, text)
        case "others":
            typed = filter(None, map(str.strip, text.split(",")))
            team = [*(name for name in people.team if name not in people.others), *typed]
        case _:
            if not (picked := _ticked(people.picked, person, text)):
                raise InputError("Leave at least one agent to review.")
            return mapping.with_ticks([agent.name for agent in people.agents], picked)
    return mapping.with_speakers(team, intake.layouts)


def _ticked(names: list[str], person: str, tick: str) -> list[str]:
    others = [name for name in names if name != person]
    return [*others, person] if tick == "on" else others
