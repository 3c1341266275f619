"""`policylab report`."""

import argparse

from policylab.cli.console import Commands, add_policy, command
from policylab.replies import options as inputs
from policylab.replies.parallel import grade_in_parallel
from policylab.replies.review import report as page
from policylab.replies.review.figures import Review
from policylab.replies.review.periods import PERIODS
from policylab.replies.training_file import add_keep
from policylab.reports.console import say
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import SUPPORT_POLICY


def add_commands(commands: Commands) -> None:
    parser = command(commands, "report", report)
    inputs.add_inputs(parser)
    inputs.add_labels(parser)
    add_policy(parser, SUPPORT_POLICY)
    inputs.add_output(parser)
    parser.add_argument("--by", choices=PERIODS, help="(default: weeks, up to a quarter)")
    add_keep(parser)


def report(options: argparse.Namespace) -> int:
    """Write a review of a team's replies, by agent, rule and week, as one HTML file."""
    batch = inputs.batch_of(options)
    review = Review(batch.policy, inputs.marks_of(options))
    with inputs.output_of(options) as file:
        for graded in grade_in_parallel(batch, inputs.sources_of(options.paths, batch)):
            review.add(graded)
        status = inputs.report(batch, say)
        if not review.replies or (batch.reading.lost_input and options.output.is_file()):
            why = "some input could not be read" if review.replies else "there is nothing to report"
            raise InputError(f"{why}, so {options.output} was not written.")
        file.write(page.report(review, batch, options.by, options.keep).encode(errors="replace"))
    say(f"The report is in {options.output}.")
    return status
