"""Which words are ordinary English, and which are given names. LICENCES.txt has the sources."""

from collections.abc import Iterator
from functools import cache, lru_cache

from policylab.replies.masking.wording import DATA, listed

# An ending, and what its stem ends with in its place.
_ENDINGS = (
    *(("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ied", "y")),
    *(("ing", ""), ("ing", "e"), ("ly", ""), ("ily", "y"), ("ness", ""), ("est", "")),
)
SHORTEST_STEM = 4  # "Jam" would make a word of James, and "kel" of Kelly.


@lru_cache(maxsize=16_384)
def is_ordinary(word: str) -> bool:
    """Whether a folded word has some other use than as a person's name."""
    if word in _list("words") or word in listed("names.also_words"):
        return True
    return not is_given_name(word) and is_inflected(word)


def is_inflected(word: str) -> bool:
    return not _list("words").isdisjoint(stems(word))


def is_given_name(word: str) -> bool:
    return word in _list("given_names") or word in listed("names.given")


def is_a_surname(word: str) -> bool:
    """For an ordinary word, such as "baker"."""
    return word in _list("surnames")


def is_in_no_dictionary(word: str) -> bool:
    """For a word that is not ordinary: whether it is no rarer word or well-known place either."""
    return len(word) > 3 and _list("rarer_words").isdisjoint((word, *stems(word)))


def stems(word: str) -> Iterator[str]:
    for ending, before in _ENDINGS:
        stem = word.removesuffix(ending) + before
        if word.endswith(ending) and len(stem) >= SHORTEST_STEM:
            yield from (stem, stem[:-1]) if stem[-1] == stem[-2] else (stem,)


@cache
def _list(name: str) -> frozenset[str]:
    return frozenset(DATA.joinpath(f"{name}.txt").read_text("utf-8").split())
