"""Build training.jsonl from your team's replies. It is free, and nothing leaves this machine."""

import argparse
from pathlib import Path

from policylab.cli import grade
from policylab.kit.backends.tinker.session import run_script

KIT = Path(__file__).resolve().parent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    grade.add_transcript_options(parser, output=KIT / "training.jsonl")
    parser.set_defaults(policy=KIT / "policy.toml")
    parser.add_argument("--rehearse", "--yes", action="store_true", help="accepted, and not needed")
    return grade.transcripts(parser.parse_args())


if __name__ == "__main__":
    run_script(main)
