"""Build training.jsonl from your team's replies. It is free, and nothing leaves this machine."""

import argparse
from pathlib import Path

from policylab.kit.core.script import run_script
from policylab.replies.options import add_transcript_options, write_training_file
from policylab.reports.console import say

KIT = Path(__file__).resolve().parent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_transcript_options(parser, output=KIT / "training.jsonl")
    parser.add_argument("--policy", default=KIT / "policy.toml", metavar="FILE")
    return write_training_file(parser.parse_args(), say)


if __name__ == "__main__":
    run_script(main)
