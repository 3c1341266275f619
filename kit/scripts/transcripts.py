"""Build training.jsonl from your team's replies. It is free, and nothing leaves this machine."""

import argparse

from policylab.kit.core.script import kit_folder, run_script
from policylab.replies.options import add_transcript_options, write_training_file
from policylab.reports.console import say


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_transcript_options(parser, output=kit_folder() / "training.jsonl")
    parser.add_argument("--policy", default=kit_folder() / "policy.toml", metavar="FILE")
    return write_training_file(parser.parse_args(), say)


if __name__ == "__main__":
    run_script(main)
