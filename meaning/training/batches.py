"""An epoch as tensors: the passages of each batch, and what is known of each output."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from policylab.meaning.passages import Passage, passages_of
from policylab.meaning.tokens import Vocabulary
from policylab.meaning.training.examples import OUTPUTS, Corpus, Example
from policylab.meaning.training.network import Packed, pack
from policylab.meaning.training.variation import epoch
from policylab.scorer.conversation import AGENT, CUSTOMER
from policylab.scorer.meanings import catalogue

BATCH = 64
LONGEST = 90  # Tokens.
# Outside sentences repeat themselves, and most do nothing, so each epoch takes a fresh few.
FROM_EACH_OUTSIDE_FILE = 750
# What is known of an output. Nobody wrote down an assumed "no". The library's acts overlap one
# another and the catalogue's, so a "no" is less sure if the sentence or the output is the library's.
MOOT, OF_AN_ACT, FROM_AN_ACT, ASSUMED, NO, YES = range(6)


class Batch(NamedTuple):
    packed: Packed
    known_PL: Tensor


def examples_of(corpus: Corpus, seed: int, number: int) -> list[Example]:
    """One epoch's, as the network sees them."""
    random = Random(f"{seed} {number}")
    examples = list(corpus.own)
    for outside in corpus.outside:
        distinct = list({example.sentence: example for example in outside}.values())
        examples += random.sample(distinct, min(len(distinct), FROM_EACH_OUTSIDE_FILE))
    return epoch(examples, random)


def batches_of(
    examples: Sequence[Example], corpus: Corpus, vocabulary: Vocabulary
) -> Iterator[Batch]:
    places = {label: at for at, label in enumerate([*OUTPUTS, *(act.id for act in corpus.acts)])}
    assumed = {
        (speaker, is_an_acts): _assumed(corpus, speaker, FROM_AN_ACT if is_an_acts else ASSUMED)
        for speaker in (AGENT, CUSTOMER)
        for is_an_acts in (False, True)
    }
    for start in range(0, len(examples), BATCH):
        some = examples[start : start + BATCH]
        known_PL = np.array([assumed[each.speaker, each.is_an_acts] for each in some])
        for row, each in zip(known_PL, some, strict=True):
            for labels, known in ((each.asked, NO), (each.labels, YES), (each.unsure, MOOT)):
                row[[places[label] for label in labels]] = known
        passages = [passage_of(vocabulary, each) for each in some]
        yield Batch(pack(passages), torch.from_numpy(known_PL))


def passage_of(vocabulary: Vocabulary, example: Example) -> Passage:
    return passages_of(vocabulary, example.previous, example.sentence, LONGEST)[0]


def _assumed(corpus: Corpus, speaker: str, ready: int) -> np.ndarray:
    own = {each.id for each in catalogue().values() if each.speaker == speaker}
    first = [ready if label in own else MOOT for label in OUTPUTS]
    rest = [OF_AN_ACT if act.speaker == speaker else MOOT for act in corpus.acts]
    return np.array(first + rest, np.uint8)
