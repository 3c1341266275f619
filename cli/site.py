"""`policylab serve`, `policylab build` and `policylab kit`."""

import argparse
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread

from policylab.cli.console import Commands, add_policy, command, say
from policylab.scorer.policy_file import load_policy, read_policy_text


def add_commands(commands: Commands) -> None:
    parser = command(commands, "serve", serve)
    parser.add_argument("--port", type=int, metavar="N", help="default 8421; 0 picks a free one")
    parser.add_argument("--no-open", action="store_true", help="do not open a browser")
    command(commands, "build", build).add_argument("folder", type=Path, metavar="DIR")
    parser = command(commands, "kit", kit)
    parser.add_argument("folder", type=Path, metavar="DIR")
    add_policy(parser)


def serve(options: argparse.Namespace) -> None:
    """Serve the lab on this machine."""
    from policylab.web.site.build import build_site
    from policylab.web.site.server import open_server

    with open_server(build_site(say), options.port) as server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        say("The lab is at that address. Ctrl-C stops it.")
        if not options.no_open:
            Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()


def build(options: argparse.Namespace) -> None:
    """Write the lab as a static site, for any host and any sub-path."""
    from policylab.web.site.build import build_site, write_site

    write_site(build_site(say), options.folder)
    say(f"Wrote the site to {options.folder}.")


def kit(options: argparse.Namespace) -> None:
    """Write the Tinker kit, unpacked."""
    from policylab.web.site.kit import write_kit

    load_policy(options.policy)
    write_kit(options.folder, read_policy_text(options.policy))
    say(f"Wrote the kit to {options.folder}. Its README.md says how to start.")
