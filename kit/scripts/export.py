"""Download the run's finished adapter."""

from pathlib import Path

from policylab.kit.backends.tinker.backend import Tinker, stage_of
from policylab.kit.backends.tinker.download import download
from policylab.kit.backends.tinker.options import parser_for
from policylab.kit.backends.tinker.rehearsal.server import rehearse
from policylab.kit.core.script import run_script
from policylab.kit.core.training import latest_adapter
from policylab.kit.tasks.replies import task as replies
from policylab.kit.tasks.terminal import schedule as terminal
from policylab.reports.console import say

KIT = Path(__file__).resolve().parent


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--terminal", action="store_true", help="the terminal agent's adapter")
    options = parser.parse_args()
    if options.terminal and options.rehearse:
        parser.error("the terminal recipe's rehearsal is scripted, and has no weights")
    stage = stage_of(options, KIT, "terminal-" * options.terminal + "export")
    tinker = Tinker(options, stage, rehearse)
    stages = terminal.ADAPTERS if options.terminal else replies.ADAPTERS
    tuned = latest_adapter(stage.run, tinker.model.name, stages)
    if not tinker.rehearsal:
        say("Exporting uses no tokens. It stores a copy of the adapter on the server for one day.")
    tinker.ask()
    folder = (stage.folder / "adapter").resolve()
    for file in download(tinker, tuned, folder):
        print(file)
    say(f"{tinker.title}: the adapter is in {folder}")
    tinker.close()


if __name__ == "__main__":
    run_script(main)
