"""Download the run's finished adapter."""

import secrets
import shutil
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

from policylab.kit.backends.tinker.rehearsal.server import rehearse
from policylab.kit.backends.tinker.service import ServiceError
from policylab.kit.backends.tinker.session import Session, parser_for, run_script, say
from policylab.kit.backends.tinker.training import latest_adapter
from policylab.kit.tasks.replies.task import tuned_adapter
from policylab.kit.tasks.terminal.schedule import ADAPTERS

KIT = Path(__file__).resolve().parent
ONE_DAY = 86_400


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--terminal", action="store_true", help="the terminal agent's adapter")
    options = parser.parse_args()
    if options.terminal and options.rehearse:
        parser.error("the terminal recipe's rehearsal is scripted, and has no weights")
    session = Session(options, KIT, "terminal-" * options.terminal + "export", rehearse)
    state = (latest_adapter(session, ADAPTERS) if options.terminal else tuned_adapter(session))[
        "state"
    ]
    if not session.rehearsal:
        say("Exporting uses no tokens. It stores a copy of the adapter on the server for one day.")
        session.ask()
    service = session.service()
    client = service.result(
        lambda: service.client.create_training_client_from_state(state), "loading"
    )
    name = f"export-{secrets.token_hex(3)}"
    path = service.result(lambda: client.save_weights_external(name, ONE_DAY), "exporting").path
    links = service.result(
        lambda: service.client.create_rest_client().get_external_weights_urls(path), "exporting"
    )
    folder = (session.folder / "adapter").resolve()
    for file, url in links.urls.items():
        target = (folder / file).resolve()
        if not target.is_relative_to(folder) or urlsplit(url).scheme not in ("http", "https"):
            raise ServiceError(
                f"The service offered a file that does not belong in {folder}: {file}"
            )
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(target.name + ".part")
        with urlopen(url, timeout=session.options.patience) as response, partial.open("wb") as out:
            shutil.copyfileobj(response, out)
        print(partial.replace(target))
    say(f"{session.title}: the adapter is in {folder}")
    session.finish()


if __name__ == "__main__":
    run_script(main)
