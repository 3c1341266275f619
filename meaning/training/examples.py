"""Labelled sentences: the project's own, and those of outside replies, whose labels alone are here."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from policylab.meaning.files import FOREIGN
from policylab.meaning.library import library
from policylab.scorer.conversation import AGENT, CUSTOMER
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.file.loading import parse_toml, read_meanings
from policylab.scorer.meanings import Meaning, catalogue

SENTENCES = Path(__file__).parent.parent / "sentences"
OUTPUTS = (*catalogue(), "apologies", FOREIGN)
# Each line of a .txt file was labelled for all of these. A .toml file speaks of its own meaning.
LABELS = frozenset((*list(catalogue())[:12], "apologies", FOREIGN))
_IS_LANGUAGE = frozenset({"nonsense", FOREIGN})
_EVERYDAY = 150


@dataclass(frozen=True)
class Example:
    """It was `asked` about some labels, and is assumed to have none of its speaker's others.

    The network is taught nothing, either way, about a label in `unsure`.
    """

    sentence: str
    labels: frozenset[str] = frozenset()
    previous: str = ""
    unsure: frozenset[str] = frozenset()
    asked: frozenset[str] = LABELS
    speaker: str = AGENT
    is_an_acts: bool = False  # It is from the library.


class Corpus(NamedTuple):
    own: Sequence[Example]
    outside: Sequence[Sequence[Example]] = ()  # A list for each file.
    acts: Sequence[Meaning] = ()  # The library's, which are outputs only while it is trained.


def load_corpus(outside: Sequence[Path] = ()) -> Corpus:
    own = with_catalogue(own_examples(), sorted(SENTENCES.glob("catalogue/*.toml")))
    own += _of_customers()
    acts = [entry.meaning for entry in library()]
    own += [example for act in acts for example in _of_an_act(act)]
    return Corpus(own, [outside_examples(path) for path in outside], acts)


def _of_customers() -> Iterator[Example]:
    """Everyday talk, which has none of the customers' meanings."""
    asked = _IS_LANGUAGE | {each.id for each in catalogue().values() if each.speaker == CUSTOMER}
    lines = (SENTENCES / "customers" / "everyday.txt").read_text(encoding="utf-8").splitlines()
    return (Example(line, asked=asked, speaker=CUSTOMER) for line in lines)


def _of_an_act(act: Meaning) -> Iterator[Example]:
    own = frozenset({act.id})
    for labels, sentences in ((own, act.does), (frozenset[str](), act.does_not)):
        for sentence in sentences:
            yield Example(
                sentence, labels, asked=_IS_LANGUAGE | own, speaker=act.speaker, is_an_acts=True
            )


def own_examples() -> list[Example]:
    """Those of the .txt files."""
    return [each for path in sorted(SENTENCES.glob("*.txt")) for each in read_examples(path)]


def with_catalogue(lines: Sequence[Example], paths: Sequence[Path]) -> list[Example]:
    """A sentence that stands in several files is one example, with all that they say of it."""
    examples = {(each.sentence, each.previous): each for each in lines}
    places = {each.sentence: key for key, each in examples.items()}
    for path in paths:
        for meaning in read_meanings(parse_toml(path.read_text(encoding="utf-8"), path.name)):
            for sentence in (*meaning.does, *meaning.does_not):
                key = places.get(sentence, (sentence, ""))
                if key not in examples:
                    examples[key] = Example(sentence, asked=_IS_LANGUAGE, speaker=meaning.speaker)
                known, own = examples[key], {meaning.id}
                labels = known.labels | own if sentence in meaning.does else known.labels
                examples[key] = replace(known, labels=labels, asked=known.asked | own)
    return list(examples.values())


def everyday(corpus: Corpus) -> list[str]:
    """Sentences of every trade that do nothing much, against which a new meaning is fitted too."""
    unlabelled = (e.sentence for e in corpus.own if not e.labels and not e.is_an_acts)
    plain = (sentence for sentence in unlabelled if len(sentence.split()) <= 16)
    return Random(0).sample(ordinary := sorted(set(plain)), min(len(ordinary), _EVERYDAY))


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
