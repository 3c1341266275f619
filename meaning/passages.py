"""What the encoder is shown of a sentence: itself, in windows if long, and maybe the one before."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from policylab.meaning.tensors import Tensor, integers
from policylab.meaning.tokens import Vocabulary

WINDOW, STRIDE, CONTEXT = 64, 44, 24  # Tokens.
BATCH = 192  # Tokens. More would not stay in a core's cache.

_SUBJECT = r"refund|reimburs|money back|chargeback"
_NAMES_ITS_SUBJECT = re.compile(_SUBJECT, re.I)
# "That isn't possible" and "It takes five days" depend on what was being talked about.
_SETS_A_SUBJECT = re.compile(
    rf"{_SUBJECT}|[:?]\W*$|[$£€₹]|\b(?:money|claim|dispute|appeal|charge|(?:re)?pa(?:y|id)|fees?\b"
    r"|credit|voucher|return|replace|repair|exchange|eligib|approv|card\b|pass(?:word|code)|pin\b"
    r"|code\b|digits|wanted back)",
    re.I,
)
_POINTS_BACK = re.compile(
    r"\b(?:it|its|that|thats|this|they|them|those|these|one|so|allow|expect|takes?|answer|request"
    r"|no|yes|approved?|declined?|denied|rejected|eligible|qualif\w+|possible|unable|can.?t|cannot"
    r"|could|exception|days?|hours?|weeks?)\b",
    re.I,
)
_FRAGMENT = 6  # Words.


class Passage(NamedTuple):
    """`ids` is a start mark, then `context` tokens of the previous sentence, then the sentence."""

    ids: tuple[int, ...]
    context: int


def leans_on(previous: str, sentence: str) -> bool:
    """Whether the previous sentence could change this one's meaning. Most cannot."""
    if not _SETS_A_SUBJECT.search(previous) or _NAMES_ITS_SUBJECT.search(sentence):
        return False
    return len(sentence.split()) <= _FRAGMENT or bool(_POINTS_BACK.search(sentence))


def passages_of(
    vocabulary: Vocabulary, previous: str, sentence: str, window: int = WINDOW
) -> list[Passage]:
    before = []
    if leans_on(previous, sentence):
        before = [*vocabulary.encode(previous)[-CONTEXT:], vocabulary.end]
    own = vocabulary.encode(sentence)
    last = max(len(own) - window, 0)
    passages = []
    for start in [*range(0, last, STRIDE), last]:
        ids = (vocabulary.start, *before, *own[start : start + window], vocabulary.end)
        passages.append(Passage(ids, len(before)))
        before = []
    return passages


def batches_of(passages: Iterable[Passage]) -> list[list[Passage]]:
    """The passages of a batch have one length, so nothing is padded."""
    batches = []
    for length, alike in groupby(sorted(passages, key=_length), _length):
        group, size = list(alike), BATCH // length
        batches += [group[start : start + size] for start in range(0, len(group), size)]
    return batches


def inputs_of(batch: Sequence[Passage]) -> dict[str, Tensor]:
    """The network's inputs, by name."""
    shape = len(batch), len(batch[0].ids)
    context = (0 < at <= passage.context for passage in batch for at in range(shape[1]))
    return {
        "ids": integers((token for passage in batch for token in passage.ids), *shape),
        "context": integers(context, *shape),
    }


def _length(passage: Passage) -> int:
    return len(passage.ids)
