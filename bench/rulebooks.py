"""How many rules of a rulebook the drafter makes a right check, a wrong one, or `review`.

    python dev.py bench rulebooks [FILE...]
    python dev.py bench rulebooks --wordings

With no file it takes invented_rulebooks/. Other people's are not in the project: rulebooks.toml says
where each is published, and holds a model-labelled verdict on each check. A check is right if it
catches the plain breach of its sentence, and would pass what the rulebook allows. It is right in part
if the rest of the sentence is `review`. A check that has no verdict yet is printed, and fails the run.

--wordings fits the adapter for rules without a sixth of its wordings, and tries it on those.
"""

import sys
import tomllib
from collections import Counter
from hashlib import sha256
from pathlib import Path

from policylab import meaning
from policylab.meaning.native import shipped
from policylab.meaning.training.rule_wordings import fitted, labelled
from policylab.replies.drafting.matching import BACKGROUND, OTHER, likeliest
from policylab.replies.drafting.policy_text import draft, drafted_rules
from policylab.replies.drafting.rules import Drafted
from policylab.reports.console import as_text
from policylab.scorer.file.lint import lint
from policylab.scorer.file.loading import parse_policy

VERDICTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
INVENTED = Path(__file__).with_name("invented_rulebooks")
OUTCOMES = ("right", "right in part", "wrong", "review", "no verdict")


def outcome(rule: Drafted, book: str) -> str:
    if not rule.found:
        return "review"
    checks = [dict(found.values) for found in rule.found]
    mark = sha256(repr((rule.source, checks)).encode()).hexdigest()[:8]
    verdict = next(
        (v for v in ("right", "wrong") if mark in VERDICTS.get(book, {}).get(v, ())), None
    )
    if verdict is None:
        print(f"{book}, {mark}: {rule.source}\n    {checks}", file=sys.stderr)
    return "right in part" if verdict == "right" and rule.rest else verdict or "no verdict"


def main(files: list[Path]) -> int:
    rows, unjudged = [], 0
    for file in files:
        _, rules, _ = drafted_rules(file.read_bytes(), file.name, find=meaning.find)
        distinct = {(rule.source.casefold(), bool(rule.found)): rule for rule in rules}
        counts = Counter(outcome(rule, file.stem) for rule in distinct.values())
        problems = lint(parse_policy(draft(file.read_bytes(), file.name, find=meaning.find)))
        figures = [len(distinct), *(counts[name] for name in OUTCOMES), len(problems)]
        rows.append([file.stem, *map(str, figures)])
        unjudged += counts["no verdict"]
    print(as_text(["rulebook", "rules", *OUTCOMES, "problems in policy check"], rows))
    return 1 if unjudged else 0


def kept_back_wordings() -> int:
    reader, every = shipped(), labelled()
    tried = [(label, text) for label, texts in every.items() for text in texts[1::6]]
    known = {label: [t for t in texts if (label, t) not in tried] for label, texts in every.items()}
    job = reader.begin([("", text) for _, text in tried], fitted(reader, known))
    for batch in job.unread:
        reader.finish(job.work(batch))
    counts: Counter[tuple[str, str]] = Counter()
    for (label, _), found in zip(tried, map(likeliest, job.answers()), strict=True):
        kind = label if label in (BACKGROUND, OTHER) else "a meaning"
        counts[kind, "right" if found == label else "review" if found == OTHER else "wrong"] += 1
    columns, kinds = ("right", "review", "wrong"), ("a meaning", OTHER, BACKGROUND)
    print(
        as_text(["wording", *columns], [[k, *(str(counts[k, c]) for c in columns)] for k in kinds])
    )
    return 0


if __name__ == "__main__":
    if sys.argv[1:] == ["--wordings"]:
        sys.exit(kept_back_wordings())
    sys.exit(main(list(map(Path, sys.argv[1:])) or sorted(INVENTED.iterdir())))
