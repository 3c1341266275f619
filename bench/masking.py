"""Masking: its mistakes on masking_blind.txt, and its speed on replies and on text made to be slow.

python dev.py bench masking
"""

import csv
import re
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import process_time

from bench.month import write_month
from policylab.replies.masking import mask, masked_spans

REPLIES, SIZES = 50_000, (20_000, 200_000)
BLIND = Path(__file__).with_name("masking_blind.txt")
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
)


def mistakes() -> None:
    """A detail leaks if one letter or digit of it is left. A number is lost if one is masked."""
    all_, wrong = Counter[str](), Counter[str]()
    for line in BLIND.read_text(encoding="utf-8").splitlines():
        marked = "" if line.startswith("#") else line.replace("¶", "\n")
        text = re.sub("[«»‹›]", "", marked)
        hidden = {at for start, end, _ in masked_spans(text) for at in range(start, end)}
        for number, match in enumerate(re.finditer("(?s)([«‹])(.*?)[»›]", marked)):
            places = enumerate(match[2], match.start() - 2 * number)
            masked = [at in hidden for at, letter in places if letter.isalnum()]
            kind = "Leaked" if match[1] == "«" else "Masked in error"
            all_[kind] += 1
            if not all(masked) if kind == "Leaked" else any(masked):
                wrong[kind] += 1
                print(f"{kind}: {match[2]!r} in {mask(text)!r}")
    for kind, count in all_.items():
        print(f"{kind}: {wrong[kind]} of {count}")


def seconds(text: str) -> float:
    began = process_time()
    mask(text, names=["Ana Ruiz"])
    return process_time() - began


def main() -> None:
    print(f"The first phone number, which loads every country: {seconds('020 7946 0321'):.2f} s")
    mistakes()
    with TemporaryDirectory() as folder:
        write_month(path := Path(folder, "month.csv"), REPLIES)
        with path.open(encoding="utf-8", newline="") as file:
            rows = [r for r in csv.DictReader(file) if (r["Role"], r["Public"]) == ("Agent", "Yes")]
    for with_names in (False, True):
        began = process_time()
        for row in rows:
            mask(row["Body"], names=[row["Customer name"]] * with_names)
        print(f"{len(rows):,} replies{', with names' * with_names}: {process_time() - began:.1f} s")
    texts = {repr(piece): piece * SIZES[-1] for piece in HOSTILE}
    texts["random digits"] = "".join(Random(0).choices("0123456789 -/+(", k=SIZES[-1]))
    print(f"{'Repeated':<24}{SIZES[-1]:,} characters   times what a tenth takes")
    for name, text in texts.items():
        small, large = (seconds(text[:size] + "@1") for size in SIZES)
        print(f"{name:<24}{large:>16.2f} s{large / small:>10.1f}")


if __name__ == "__main__":
    main()
