"""`policylab route`: which team a message belongs to."""

import argparse
import json
from pathlib import Path

from policylab.cli.console import Commands, command
from policylab.reports.console import printable


def add_commands(commands: Commands) -> None:
    parser = command(commands, "route", route)
    parser.add_argument("text", metavar="TEXT")
    parser.add_argument("--context", default="", metavar="TEXT", help="such as an earlier message")
    parser.add_argument("--vocabulary", type=Path, metavar="FILE", help="an edited vocabulary")
    parser.add_argument("--json", action="store_true", help="print the evidence as JSON")


def route(options: argparse.Namespace) -> None:
    """Route a message to a team, or to a person, with the inbox lesson's fitted weights."""
    from policylab.routing.model import FEATURES, Routing, weigh
    from policylab.routing.vocabulary import ROUTES
    from policylab.routing.vocabulary_file import DEFAULT_VOCABULARY, load_vocabulary
    from policylab.routing.weights import shipped_weights

    vocabulary = load_vocabulary(options.vocabulary or DEFAULT_VOCABULARY)
    routing = Routing(weigh(vocabulary, options.text, options.context), shipped_weights().weights)
    texts = {"message": options.text, "context": options.context}
    matches = [
        {
            "in": where,
            "words": " ".join(texts[where][start:end] for start, end in match.spans),
            "spans": match.spans,
            "means": match.means,
            "hint": match.hint,
        }
        for where, found in zip(texts, routing.evidence.matches, strict=True)
        for match in found
    ]
    if options.json:
        result = {
            "route": routing.route,
            "evidence": matches,
            "scores": dict(zip(ROUTES, routing.scores_A.tolist(), strict=True)),
            "features": {
                r: dict(zip(FEATURES, row, strict=True))
                for r, row in zip(ROUTES, routing.features_AF.tolist(), strict=True)
            },
            "weights": dict(zip(FEATURES, routing.weights_F, strict=True)),
        }
        print(json.dumps(result))
        return
    print(routing.route)
    for each in matches:
        hint = " (a hint)" if each["hint"] else ""
        print(printable(f"  [{each['words']}] in the {each['in']}: {each['means']}{hint}"))
    if not matches:
        print("  No word of the vocabulary matched.")
