"""What a fact's token is made of. Its embedding is a learned mix of these fixed features.

A value has no embedding of its own to learn, so the general base can copy a name or an amount
that it has never seen:

    role       which of the case's facts it is
    code       which value it is. Only this has to be copied.
    along      how far along its range a number lies, so that 29 is near 30
    channels   the head start (head_start.py)
"""

from itertools import cycle
from random import Random

import numpy as np

from policylab.engine.checkpoint import Array
from policylab.engine.vocabulary import FactTokens, Vocabulary
from policylab.pretrain.head_start import CHANNELS, HeadStart

ROLES, CODE, ALONG = 12, 31, 3
FEATURES = ROLES + CODE + ALONG + CHANNELS


def features_of(vocabulary: Vocabulary, head_start: HeadStart, random: Random) -> Array:
    """A row for each token of each fact, in order."""
    names = list(dict.fromkeys(fact.name for fact in vocabulary.facts if fact.name != "kind"))
    roles = dict(zip(names, cycle(random.sample(range(1, ROLES), ROLES - 1)), strict=False))
    rows = []
    for fact in vocabulary.facts:
        count, is_number = len(fact.values), _is_a_number(fact)
        role_NR = np.zeros((count, ROLES))
        role_NR[:, roles.get(fact.name, 0)] = 1  # The first is the kind's.
        signs_C = np.array([random.choice((-1, 1)) for _ in range(CODE)])
        has_a_code = fact.first < vocabulary.writable or not is_number
        code_NC = has_a_code * signs_C * _gold_codes(count) / CODE**0.5
        angle_NA = np.linspace(0, np.pi, count)[:, None] * np.arange(1, ALONG + 1)
        along_NA = is_number * np.cos(angle_NA) / ALONG
        rows.append(np.hstack([role_NR, code_NC, along_NA, head_start.levels(fact)]))
    return np.vstack(rows).astype(np.float32)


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
