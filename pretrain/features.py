"""The embedding of a fact's value. It is fixed, and made of a few features, side by side.

A value has nothing of its own to learn, so the general base can copy a name or an amount that it
has never seen.

    channels   the head start (head_start.py)
    code       which value it is. Only this has to be copied.
    role       which of the case's facts it is
    along      how far along its range a number lies, so that 29 is near 30
"""

from itertools import cycle
from random import Random

import numpy as np

from policylab.engine.checkpoint import Array
from policylab.engine.vocabulary import FactTokens, Vocabulary
from policylab.pretrain.head_start import HeadStart

CODE, ROLES, ALONG = 31, 12, 3
CHANNEL_SIZE, CODE_SIZE, ROLE_SIZE, ALONG_SIZE = 3.0, 3.5, 2.5, 0.5


def value_embeddings(
    vocabulary: Vocabulary, head_start: HeadStart, width: int, random: Random
) -> Array:
    """A row for each token. Those of words are zeros."""
    names = dict.fromkeys(fact.name for fact in vocabulary.facts if fact.name != "kind")
    roles = {"kind": 0, **dict(zip(names, cycle(range(1, ROLES)), strict=False))}
    embedding_VD = np.zeros((len(vocabulary.tokens), width), np.float32)
    for fact in vocabulary.facts:
        count, is_number = len(fact.values), _is_a_number(fact)
        signs_C = np.array([random.choice((-1, 1)) for _ in range(CODE)])
        has_a_code = fact.first < vocabulary.writable or not is_number
        angle_NA = np.linspace(0, np.pi, count)[:, None] * np.arange(1, ALONG + 1)
        features = [
            CHANNEL_SIZE * head_start.levels(fact),
            CODE_SIZE * has_a_code * signs_C * _gold_codes(count) / CODE**0.5,
            ROLE_SIZE * np.eye(ROLES)[[roles[fact.name]] * count],
            ALONG_SIZE * is_number * np.cos(angle_NA),
        ]
        rows_NF = np.hstack(features)
        embedding_VD[fact.first : fact.first + count, : rows_NF.shape[1]] = rows_NF
    return embedding_VD


def _is_a_number(fact: FactTokens) -> bool:
    return all(type(value) in (int, float) for value in fact.values)


def _gold_codes(count: int) -> Array:
    """Rows of 31 signs. Among the first 1,024, no two agree in more than 19 places."""
    bits_NB = (np.arange(count)[:, None] >> np.arange(10)) & 1
    first, second = list(bits_NB.T[:5]), list(bits_NB.T[5:])
    while len(first) < CODE:  # Two shift registers.
        first.append(first[-5] ^ first[-3])
        second.append(second[-5] ^ second[-3] ^ second[-2] ^ second[-1])
    return np.array(1 - 2 * (np.array(first) ^ np.array(second)).T, np.float32)
