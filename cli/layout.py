"""`policylab layout`."""

import argparse
from collections.abc import Iterator

from policylab.cli.console import Commands, add_policy, command
from policylab.replies.layouts import Layout, Speaker, missing_in, mistyped_in, survey
from policylab.replies.messages import SHOWN
from policylab.replies.options import add_inputs, batch_of, sources_of
from policylab.replies.texts import hint
from policylab.reports.console import as_text, printable
from policylab.scorer.file.loading import SUPPORT_POLICY

MOST_SPEAKERS = 30


def add_commands(commands: Commands) -> None:
    parser = command(commands, "layout", layout)
    add_inputs(parser)
    add_policy(parser, SUPPORT_POLICY)


def layout(options: argparse.Namespace) -> int:
    """Show how files of replies would be read, and grade nothing."""
    batch = batch_of(options)
    layouts = survey(sources_of(options.paths, batch), batch.reading)
    print(printable("\n\n".join("\n".join(_lines(each)) for each in layouts)))
    for sentence in missing_in(layouts):
        print(printable(f"\n{sentence}"))
    for error in filter(None, [*batch.reading.problems, mistyped_in(layouts, batch.reading)]):
        raise error
    return 2 if not layouts or any(each.problem or each.question for each in layouts) else 0


def _lines(layout: Layout) -> Iterator[str]:
    if layout.problem:
        yield f"{layout.problem} Pick with --encoding." if layout.asks_encoding else layout.problem
        return
    yield f"{layout.file}: {layout.format}\n"
    if "reply" not in layout.columns:
        yield as_text([each.lower() for each in SHOWN], [row[: len(SHOWN)] for row in layout.rows])
    if layout.columns:
        table = as_text(("column", "role", "first rows"), list(_columns(layout)))
        yield table if "reply" in layout.columns else f"\n{table}"
    speakers = list(map(_speaker, layout.speakers[:MOST_SPEAKERS]))
    yield "\n" + as_text(("speaker", "taken for", "turns", "first words"), speakers)
    if (more := len(layout.speakers) - MOST_SPEAKERS) > 0:
        yield f"and {more:,} more"
    if layout.dates_ambiguous and layout.day_first is None:
        yield "\nIts dates can be read two ways. Say which with --day-first or --month-first."
    elif layout.day_first is not None:
        yield f"\nIts dates are read {'day' if layout.day_first else 'month'} first."
    if layout.question:
        yield f"\n{layout.question} Pick with --{layout.option}."


def _speaker(speaker: Speaker) -> tuple[str, str, str, str]:
    role = speaker.role if speaker.explained else f"{speaker.role}?"
    return hint(speaker.name), role, f"{speaker.turns:,}", speaker.example


def _columns(layout: Layout) -> Iterator[tuple[str, str, str]]:
    first = 0 if "reply" in layout.columns else len(SHOWN)
    for index, heading in enumerate(layout.headings[first:], first):
        roles = [role for role, own in layout.columns.items() if own == heading]
        values = dict.fromkeys(row[index] for row in layout.rows if row[index])
        yield hint(heading), ", ".join(roles) or "-", hint(" | ".join(values))
