"""Masking: its mistakes on labelled sentences, its speed, and how `report` grows with the team.

python dev.py bench masking          all of it, with the sentences of masking_sentences.txt
python -m bench.masking FILE.jsonl   only the mistakes, on lines such as
    {"text": "...", "hide": ["..."], "keep": ["..."], "kind": "phone", "customer": "Ana Ruiz"}
"""

import csv
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import process_time
from typing import NamedTuple

from bench.month import write_month
from policylab.replies.files import Source
from policylab.replies.grading import Batch
from policylab.replies.masking.masker import Masker
from policylab.replies.review.figures import Review
from policylab.replies.review.report import report
from policylab.scorer.cases import Case
from policylab.scorer.file.loading import load_policy
from policylab.scorer.share import Share

REPLIES, REPORTED, TEAMS, SIZES = 50_000, 20_000, (20, 200), (20_000, 200_000)
SENTENCES = Path(__file__).with_name("masking_sentences.txt")
HOSTILE = (
    *(
        "1",
        "1 ",
        "12 ",
        "123-",
        "4111 ",
        "0 12 345 6789\n",
        "+1 ",
        "+44 20 7946 0321 ",
        "(1)",
        "1.",
    ),
    *(
        "order 123456, ",
        "4012888888881881 ",
        "a",
        "a@",
        "a.",
        "@",
        " at a dot ",
        "%40",
        "Ana ",
        " ",
    ),
    *("password ", "pin 1234 ", "12 Mill Lane, ", "ship to ", "Hi ", "GB29 ", "one ", "A", "\n"),
    "Tamsyn, ",
)


class Sentence(NamedTuple):
    """Each of `hide` has to go, and each of `keep` has to stay."""

    text: str
    hide: Sequence[str]
    keep: Sequence[str]
    customer: str = ""

    def mistakes(self) -> tuple[list[str], list[str], str]:
        """What leaked and what was lost, and the masked text.

        A detail leaks if one letter or digit of it is left. With nothing to hide, any change is a loss.
        """
        people = [self.customer] if self.customer else []
        masked = Masker.for_case(Case(None, {}), self.text, people=people).masked(self.text)
        hidden = {at for start, end, _ in masked.details for at in range(start, end)}
        left = "".join("\0" if at in hidden else letter for at, letter in enumerate(self.text))
        leaked = [
            each
            for each in self.hide
            if re.search(r"[^\W_]", left[self.text.index(each) :][: len(each)])
        ]
        lost = [each for each in self.keep if each not in masked.text]
        if not (self.hide or lost):
            lost = [self.text[start:end] for start, end, _ in masked.details]
        return leaked, lost, masked.text


def read_sentences(path: Path) -> Iterator[Sentence]:
    """JSON lines, or the marked lines that masking_sentences.txt describes."""
    for line in filter(str.strip, path.read_text(encoding="utf-8").split("\n")):
        if path.suffix == ".jsonl":
            row = json.loads(line)
            yield Sentence(row["text"], row["hide"], row["keep"], row.get("customer") or "")
        elif not line.startswith("#"):
            customer, _, marked = line.replace("¶", "\n").rpartition(" ⇒ ")
            hide, keep = (re.findall(marks, marked) for marks in ("(?s)«(.*?)»", "(?s)‹(.*?)›"))
            yield Sentence(re.sub("[«»‹›]", "", marked), hide, keep, customer)


def print_mistakes(path: Path) -> None:
    counts = Counter[str]()
    for sentence in read_sentences(path):
        leaked, lost, masked = sentence.mistakes()
        counts.update(all=1, personal=bool(sentence.hide), leaked=bool(leaked), lost=bool(lost))
        for what, values in (("Leaked", leaked), ("Lost", lost)):
            if values:
                print(f"{what}: {values} in {masked!r}")
    leaks, losses = (
        Share(counts["leaked"], counts["personal"]),
        Share(counts["lost"], counts["all"]),
    )
    print(f"Sentences with personal data that leak: {leaks}, {leaks.with_interval()}")
    print(f"Sentences that lose something else: {losses}, {losses.with_interval()}")


def invented_replies() -> list[dict[str, str]]:
    with TemporaryDirectory() as folder:
        write_month(path := Path(folder, "month.csv"), REPLIES)
        with path.open(encoding="utf-8", newline="") as file:
            return [r for r in csv.DictReader(file) if (r["Role"], r["Public"]) == ("Agent", "Yes")]


def seconds_to_report(rows: Sequence[dict[str, str]], agents: int) -> float:
    """Reading, grading and writing. Each reply has a customer of its own."""
    random = Random(0)
    lines = [
        {
            "agent": f"Agent {number % agents}",
            "customer": f"{row['Customer name']} {''.join(random.choices('aeiklmnorst', k=7)).title()}",
            "reply": row["Body"],
        }
        for number, row in enumerate(rows)
    ]
    content, began = "\n".join(map(json.dumps, lines)).encode(), process_time()
    batch = Batch(load_policy("larkfield"))
    review = Review(batch.policy)
    for graded in batch.grade([Source("month.jsonl", lambda: content)]):
        review.add(graded)
    report(review, batch)
    assert len(review.agents) == agents
    return process_time() - began


def seconds_to_mask(text: str) -> float:
    began = process_time()
    Masker(["Ana Ruiz"]).text(text)
    return process_time() - began


def main() -> None:
    first = seconds_to_mask("Ana, 020 7946 0321")
    print(f"The first text, which loads the word lists and every country's phones: {first:.2f} s")
    print_mistakes(SENTENCES)
    rows = invented_replies()
    for names in (False, True):
        began = process_time()
        for row in rows:
            Masker([row["Customer name"]], names=names).text(row["Body"])
        spent = process_time() - began
        print(f"{len(rows):,} replies, {'with' if names else 'without'} names: {spent:.1f} s")
    seconds_to_report(rows[:REPORTED], TEAMS[0])  # So that both timings find the caches alike.
    small, large = (seconds_to_report(rows[:REPORTED], agents) for agents in TEAMS)
    print(
        f"A report on {REPORTED:,} replies: {small:.1f} s with {TEAMS[0]} agents, {large:.1f} s with "
        f"{TEAMS[1]}, which is {large / small:.2f} times as long"
    )
    texts = {repr(piece): piece * SIZES[-1] for piece in HOSTILE}
    texts["random digits"] = "".join(Random(0).choices("0123456789 -/+(", k=SIZES[-1]))
    print(f"{'Repeated':<24}{SIZES[-1]:,} characters   times what a tenth takes")
    for name, text in texts.items():
        small, large = (seconds_to_mask(text[:size] + "@1") for size in SIZES)
        print(f"{name:<24}{large:>16.2f} s{large / small:>10.1f}")


if __name__ == "__main__":
    print_mistakes(Path(sys.argv[1])) if sys.argv[1:] else main()
