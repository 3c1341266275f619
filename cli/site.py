"""`policylab serve`, `policylab workbench`, `policylab build` and `policylab kit`."""

import argparse
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread

from policylab.cli.console import Commands, add_policy, command
from policylab.reports.console import say
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import load_policy, read_policy_text


def add_commands(commands: Commands) -> None:
    for name, run in (("serve", serve), ("workbench", workbench)):
        parser = command(commands, name, run)
        parser.add_argument(
            "--port", type=int, metavar="N", help="default 8421; 0 picks a free one"
        )
        parser.add_argument("--no-open", action="store_true", help="do not open a browser")
        _add_own_lab(parser)
    parser = command(commands, "build", build)
    parser.add_argument("folder", type=Path, metavar="DIR")
    _add_own_lab(parser)
    parser = command(commands, "kit", kit)
    parser.add_argument("folder", type=Path, metavar="DIR")
    add_policy(parser)


def _add_own_lab(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--lab",
        nargs=2,
        type=Path,
        metavar=("POLICY", "BASE"),
        help="add a lab of your own: a policy, and a base model from `policylab pretrain`",
    )


def _site(options: argparse.Namespace) -> dict[str, bytes]:
    from policylab.engine.bases import knows_cases
    from policylab.engine.checkpoint import load_base
    from policylab.web.site.build import build_site
    from policylab.web.site.labs import LabFiles

    if not options.lab:
        return build_site(say)
    policy, base = options.lab
    if not knows_cases(load_base(base).vocabulary, load_policy(policy)):
        raise InputError(
            f"{base} does not know the cases of {policy}, so training would have nothing to work "
            "with. Make a base for this policy with `policylab pretrain`."
        )
    return build_site(say, LabFiles("own", read_policy_text(policy), base.read_bytes()))


def serve(options: argparse.Namespace) -> None:
    """Serve the lab on this machine, and open it. This is the default."""
    _serve(options, "lab", "")


def workbench(options: argparse.Namespace) -> None:
    """Serve the page that takes a rulebook and an export to a report, and open it."""
    _serve(options, "workbench", "workbench.html")


def _serve(options: argparse.Namespace, name: str, page: str) -> None:
    from policylab.web.site.server import open_server

    with open_server(_site(options), options.port) as server, suppress(KeyboardInterrupt):
        print(url := server.url + page, flush=True)
        say(f"The {name} is at that address. Ctrl-C stops it.")
        if not options.no_open:
            Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.serve_forever()


def build(options: argparse.Namespace) -> None:
    """Write the lab as a static site, for any host and any sub-path."""
    from policylab.web.site.build import write_site

    write_site(_site(options), options.folder, options.lab or ())
    say(f"Wrote the site to {options.folder}.")


def kit(options: argparse.Namespace) -> None:
    """Write the Tinker kit, unpacked."""
    from policylab.web.site.kit import write_kit

    load_policy(options.policy)
    write_kit(options.folder, read_policy_text(options.policy))
    say(f"Wrote the kit to {options.folder}. Its README.md says how to start.")
