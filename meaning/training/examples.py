"""Labelled sentences: the project's own, and those of outside replies, whose labels alone are here."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from policylab.meaning.files import FOREIGN
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.meanings import LABELS

SENTENCES = Path(__file__).parent.parent / "sentences"
OUTPUTS = (*LABELS, FOREIGN)


@dataclass(frozen=True)
class Example:
    """The network is taught nothing, either way, about a label in `unsure`."""

    sentence: str
    labels: frozenset[str] = frozenset()
    previous: str = ""
    unsure: frozenset[str] = frozenset()


class Corpus(NamedTuple):
    """`late` and `last` each mend what training got wrong before them. `outside` has a list a file."""

    own: Sequence[Example]
    late: Sequence[Example] = ()
    last: Sequence[Example] = ()
    outside: Sequence[Sequence[Example]] = ()


def load_corpus(outside: Sequence[Path] = ()) -> Corpus:
    files = [outside_examples(path) for path in outside]
    late, last = own_examples(SENTENCES / "late"), own_examples(SENTENCES / "last")
    return Corpus(own_examples(), late, last, files)


def own_examples(folder: Path = SENTENCES) -> list[Example]:
    return [example for path in sorted(folder.glob("*.txt")) for example in read_examples(path)]


def read_examples(path: Path) -> Iterator[Example]:
    previous = ""
    for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1):
        if not line.strip() or line.startswith("#"):
            continue
        labels, _, sentence = line.removeprefix("+").partition("|")
        place = f"{path.name}, line {number}"
        if not sentence.strip():
            raise InputError(f"{place}: expected labels, a | and a sentence.")
        yield Example(sentence, _labels(labels, place), previous if line[0] == "+" else "")
        previous = sentence


def outside_examples(path: Path) -> list[Example]:
    """The labelled sentences of a file's replies, but for the companies that are held out."""
    labelled, rows, examples = outside_labels(), read_outside(path), []
    if not any(key_of(row["reply"]) in labelled for row in rows):
        raise InputError(f"{path}: none of its replies has labels in sentences/outside.")
    kept_back = {row["reply"] for row in held_out(rows)}
    for reply in dict.fromkeys(row["reply"] for row in rows if row["reply"] not in kept_back):
        previous = ""
        for start, end, labels in labelled.get(key_of(reply), ()):
            if labels is not None:
                examples.append(Example(reply[start:end], labels, previous))
            previous = reply[start:end]
    return examples


def read_outside(path: Path) -> list[dict[str, Any]]:
    try:
        rows = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    except ValueError as error:
        raise InputError(f"{path}: not JSON Lines ({error}).") from None
    if not all(isinstance(row, dict) and isinstance(row.get("reply"), str) for row in rows):
        raise InputError(f'{path}: each line needs a "reply".')
    return rows


def held_out(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """The replies of every second company, in alphabetical order. They are only for measuring."""
    companies = sorted({row["company"] for row in rows if "company" in row}, key=str.lower)
    return [row for row in rows if row.get("company") in companies[1::2]]


def key_of(reply: str) -> str:
    return hashlib.sha256(reply.encode()).hexdigest()[:12]


def outside_labels() -> dict[str, list[tuple[int, int, frozenset[str] | None]]]:
    """Each reply's sentences, by its key: start, end, and labels, or None if they are in doubt."""
    replies: dict[str, list[tuple[int, int, frozenset[str] | None]]] = {}
    for path in sorted((SENTENCES / "outside").glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line and not line.startswith("#"):
                key, *marks = line.split()
                replies[key] = []
                for span, labels in (mark.split(":") for mark in marks):
                    start, end = map(int, span.split("-"))
                    known = None if labels == "?" else _labels(labels, f"{path.name}, {key}")
                    replies[key].append((start, end, known))
    return replies


def _labels(written: str, place: str) -> frozenset[str]:
    labels = frozenset(label.strip() for label in written.split(",")) - {"-"}
    for label in sorted(labels.difference(OUTPUTS)):
        raise InputError(f'{place}: unknown label "{label}". {suggest(label, OUTPUTS)}')
    return labels
