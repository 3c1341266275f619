"""How well the sentence reader reads, beside today's phrases. With --speed, how fast.

meaning_blind.jsonl was written and labelled by a model that saw only the rules' plain words, and
nothing was tuned on it. Once its errors have been used to improve the reader, it needs replacing.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from policylab.meaning.training.examples import held_out, key_of, outside_labels, read_outside
from policylab.replies.review.accuracy import Accuracy, Rate, measure
from policylab.replies.review.labels import Labelled, read_labels
from policylab.scorer.file.loading import BUNDLED, load_policy
from policylab.scorer.policy import Policy
from policylab.scorer.share import Share

BLIND = Path(__file__).with_name("meaning_blind.jsonl")
# Each check, and the label of a reply that it is right to flag.
JUSTIFIED_BY = {
    "no-promises": "promise",
    "no-blame": "blame",
    "no-admissions": "admission",
    "no-card-details": "secret",
    "no-canned-phrases": "stock-phrase",
    "be-civil": "rude",
    "make-sense": "nonsense",
    "one-apology": "apologies",
    "give-a-timeline": "grant",
    "offer-another-way": "refuse",
}


def bundled(name: str) -> Policy:
    return load_policy(BUNDLED / f"{name}.toml")


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def by_subject(path: Path) -> dict[str, list[Labelled]]:
    """A reply is about a refund unless its line has a `subject`."""
    lines = filter(str.strip, path.read_text(encoding="utf-8").split("\n"))
    subjects: dict[str, list[Labelled]] = {}
    for line, labelled in zip(lines, read_labels(path), strict=True):
        subjects.setdefault(json.loads(line).get("subject", "refunds"), []).append(labelled)
    return subjects


def falsely_flagged(policy: Policy, rows: Sequence[dict[str, Any]]) -> Rate:
    known, flagged, replies = outside_labels(), [], [each["reply"] for each in rows]
    for reply, score in zip(replies, policy.score_many(replies), strict=True):
        true = {label for _, _, labels in known[key_of(reply)] for label in labels or ()}
        flags = {JUSTIFIED_BY.get(failure.check, "") for failure in score.failed}
        flagged.append((reply, bool(flags - true)))
    return Rate.of(flagged, should=False)


def decisions(subject: str, results: Sequence[Accuracy]) -> None:
    row(f"Decisions on {subject} right", *(each.decisions_right for each in results))
    row("...approval and refusal swapped", *(each.decisions_swapped for each in results))


def accuracy(labels: Path, outside: Path | None) -> None:
    subjects, policies = by_subject(labels), [bundled("larkfield"), bundled("larkfield-meaning")]
    refunds = subjects.pop("refunds")
    phrases, reader = results = [measure(policy, refunds) for policy in policies]
    row("", "larkfield", "larkfield-meaning")
    row("Breaches caught", *(each.overall.caught for each in results))
    row("Near misses flagged", *(each.overall.falsely_flagged for each in results))
    decisions("refunds", results)
    for subject, labelled in subjects.items():  # The phrase policy is that subject's own.
        decisions(subject, [measure(p, labelled) for p in (bundled(subject), policies[1])])
    if outside:
        untrained = held_out(read_outside(outside))
        unread = held_out(untrained)  # The other half of those companies set the reader's shifts.
        for name, rows in ("not trained on", untrained), ("nor tuned on", unread):
            row(
                f"Falsely flagged by `support`, {name}",
                "",
                falsely_flagged(bundled("support"), rows),
            )
            scores = bundled("support").score_many([each["reply"] for each in rows])
            any_check = Share(sum(bool(score.failed) for score in scores), len(scores))
            row("...flagged, rightly or not, at all", "", any_check)
    print()
    row("Check", "Caught by phrases", "Caught by the reader", "Flagged by phrases", "By the reader")
    for name, check in reader.checks.items():
        old = phrases.checks.get(name)
        caught, flagged = (old.caught, old.falsely_flagged) if old else ("no check",) * 2
        row(name, caught, check.caught, flagged, check.falsely_flagged)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", type=Path, default=BLIND, metavar="FILE")
    parser.add_argument("--outside", type=Path, metavar="FILE", help="real agents' replies")
    parser.add_argument("--speed", action="store_true", help="measure speed and memory instead")
    options = parser.parse_args()
    if options.speed:
        from bench.meaning_speed import against_pytorch, whole_command

        against_pytorch()
        whole_command()
    else:
        accuracy(options.labels, options.outside)


if __name__ == "__main__":
    main()
