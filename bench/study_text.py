"""The block of docs/measurements.md that quotes the study. `bench study` writes it."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from policylab.web.lessons import experiments
from policylab.web.site.study import COLUMNS, Study

PAGE = Path(__file__).parents[1] / "docs" / "measurements.md"
_BLOCK = re.compile(r"(?<=<!-- `bench study` writes from here -->\n).*(?=<!-- to here -->)", re.S)

_REST = """\
The base makes {default[decisions_before]:.1%} right decisions, and {default[compliant_before]:.1%} of
its replies are compliant. With the thresholds moved, it makes {moved[decisions_before]:.1%} right decisions.
In the reminders lab, compliant replies go from {reminders[compliant_before]:.1%} to
{reminders[compliant_after]:.1%}, and pass 80% at step {reminders[compliant_step]:.0f}.
"""


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |\n" for row in (head, *rows)]
    return "".join([lines[0], "|---" * len(head) + "|\n", *lines[1:]])


def block(study: Study) -> str:
    lessons = [
        [
            f"`{each.id}`",
            f"`{each.settings}`" if each.settings else "the defaults",
            (said := each.study.format_map(study.arms))[0].upper() + said[1:],
            f"{study.shown(each.id)} of {study.seeds}",
        ]
        for each in experiments()
    ]
    parts = [
        _table(["Run", *COLUMNS], study.rows()),
        _REST.format_map(study.arms),
        _table(["`experiment=`", "Settings", "Over the seeds", "Runs that show it"], lessons),
        f"The whole study took {study.core_minutes:.0f} core-minutes.\n",
    ]
    return "\n" + "\n".join(parts) + "\n"


def quoted() -> str:
    (found,) = _BLOCK.findall(PAGE.read_text(encoding="utf-8"))
    return str(found)


def write(study: Study) -> None:
    text = PAGE.read_text(encoding="utf-8")
    PAGE.write_text(_BLOCK.sub(lambda _: block(study), text), encoding="utf-8")
