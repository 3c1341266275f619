"""Download the run's finished adapter."""

import shutil

from policylab.kit.backends.tinker.backend import Tinker, stage_of
from policylab.kit.backends.tinker.options import parser_for
from policylab.kit.backends.tinker.storage import name_at_home
from policylab.kit.core.script import run_script
from policylab.kit.tasks.replies import task as replies
from policylab.kit.tasks.terminal import schedule as terminal
from policylab.reports.console import say


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--terminal", action="store_true", help="the terminal agent's adapter")
    options = parser.parse_args()
    if options.terminal and options.rehearse:
        parser.error("the terminal recipe's rehearsal is scripted, and has no weights")
    stage = stage_of(options, "terminal-export" if options.terminal else "export")
    tinker = Tinker(options, stage)
    tuned = tinker.adapter(terminal.ADAPTERS if options.terminal else replies.ADAPTERS)
    folder, name = (stage.folder / "adapter").resolve(), name_at_home(tuned.state)
    if home := next(stage.run.glob(f"*/{name}"), None):
        shutil.copytree(home, folder, dirs_exist_ok=True)
    else:
        if not tinker.rehearsal:
            say("Exporting uses no tokens. The service stores a copy of the adapter meanwhile.")
        tinker.ask()
        tinker.storage.download(tuned.state, tuned.rank, home := stage.folder / name)
        shutil.copytree(home, folder, copy_function=shutil.move, dirs_exist_ok=True)
        shutil.rmtree(home)
    print(*sorted(path for path in folder.rglob("*") if path.is_file()), sep="\n")
    say(f"{tinker.title}: the adapter is in {folder}")
    tinker.close()


if __name__ == "__main__":
    run_script(main)
