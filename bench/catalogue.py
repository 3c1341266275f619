"""Each ready meaning's accuracy on blind sentences. It writes static/catalogue.json, for the editor.

catalogue_blind.jsonl was written and labelled by a model that saw only the meanings' descriptions:
ten sentences that do each, four of them indirectly, and ten that do not, six of them near misses.
"""

import json
from pathlib import Path

from policylab import meaning
from policylab.scorer.meanings import THRESHOLD
from policylab.scorer.share import Share
from policylab.static import STATIC


def flagged(name: str, sentences: list[str]) -> Share:
    answers = meaning.read([("", sentence) for sentence in sentences])
    return Share(sum(bool(a and a[name] >= THRESHOLD) for a in answers), len(sentences))


def main() -> None:
    lines = Path(__file__).with_name("catalogue_blind.jsonl").read_bytes().splitlines()
    found = {
        row["id"]: {
            "caught": flagged(row["id"], row["does"]),
            "flagged": flagged(row["id"], row["does_not"]),
        }
        for row in map(json.loads, lines)
    }
    counts = {name: {key: [s.count, s.n] for key, s in own.items()} for name, own in found.items()}
    (STATIC / "catalogue.json").write_text(json.dumps({"format": 1, "meanings": counts}) + "\n")
    for key in ("caught", "flagged"):
        total = sum((own[key] for own in found.values()), Share())
        print(f"{len(found)} meanings, {key}: {total}, {total.with_interval()}")
    poor = [name for name, own in found.items() if own["caught"].count - own["flagged"].count < 6]
    print(f"Under 16 of 20 right: {', '.join(poor)}")


if __name__ == "__main__":
    main()
