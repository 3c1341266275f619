"""The reader's files, and the checks that they are whole."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from policylab.scorer.errors import InputError, refuse_newer
from policylab.scorer.meanings import ReaderError

FOLDER = Path(__file__).parent / "model"
IN_A_KIT = "policylab/meaning/model"
CARD, VOCABULARY, NETWORK = "reader.json", "vocabulary.txt", "reader.onnx"
# Only a policy's own meanings need these: the graphs that read and fit them, and ordinary sentences.
OWN, STEP, EVERYDAY = "own.onnx", "step.onnx", "everyday.txt"
NAMES = (VOCABULARY, NETWORK, OWN, STEP, EVERYDAY)
# Only the drafter needs these, so no kit carries them. The site makes the last from the library.
RULES, LIBRARIAN, LIBRARY = "rules.adapter", "librarian.onnx", "library.txt"
FORMAT = 2
FOREIGN = "foreign"  # The network's one output that is not a label.
_WAY_OUT = "Install policylab again or, in a kit, make the kit again with this policy."


@dataclass(frozen=True)
class Card:
    """`shifts` has the network's outputs in order, each with what is added to its logit."""

    shifts: Mapping[str, float]
    sha256: Mapping[str, str]

    def checked(self, name: str, data: bytes) -> bytes:
        if hashlib.sha256(data).hexdigest() != self.sha256[name]:
            raise _damaged(name)
        return data

    def load(self, folder: Path, name: str) -> bytes:
        return self.checked(name, _load(folder, name))


def parse_card(data: bytes) -> Card:
    try:
        card = json.loads(data)
        refuse_newer(card["format"], FORMAT, f"the sentence reader's {CARD}")
        shifts = {label: float(shift) for label, shift in card["shifts"].items()}
        return Card(shifts, {name: card["sha256"][name] for name in NAMES})
    except InputError as error:
        raise ReaderError(str(error)) from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise _damaged(CARD) from None


def card_in(folder: Path) -> Card:
    return parse_card(_load(folder, CARD))


def for_drafting(folder: Path, name: str) -> bytes:
    return _load(folder, name)


def model_files(folder: Path = FOLDER) -> dict[str, bytes]:
    """All of them, by name, once they are seen to be whole."""
    card = card_in(folder)
    return {CARD: _load(folder, CARD)} | {name: card.load(folder, name) for name in NAMES}


def _load(folder: Path, name: str) -> bytes:
    try:
        return (folder / name).read_bytes()
    except OSError as error:
        raise ReaderError(
            f"the sentence reader's {name} cannot be read in {folder}: {error.strerror}. {_WAY_OUT}"
        ) from None


def _damaged(name: str) -> ReaderError:
    return ReaderError(f"the sentence reader's {name} is damaged. {_WAY_OUT}")
