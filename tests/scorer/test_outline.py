import re
import warnings

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from policylab.scorer.language.pattern_outline import cues, repeats_a_repeat

ATOMS = st.sampled_from(
    ["a", "B", "aba", "bAb", " ", r"\.", ".", r"\w", r"\b", "[a)|]", r"\x61", "{", "^"]
)
PATTERNS = st.recursive(
    ATOMS,
    lambda inner: (
        st.lists(inner, min_size=2, max_size=3).map("".join)
        | st.lists(inner, min_size=2, max_size=3).map("|".join)
        | st.builds("({}{})".format, st.sampled_from(["", "?:", "?=", "?!", "?>", "?-i:"]), inner)
        | st.builds("{}{}".format, inner, st.sampled_from(["*", "+", "?", "{2}", "{,2}", "+?"]))
    ),
    max_leaves=8,
)


@given(
    PATTERNS,
    st.lists(st.lists(st.sampled_from([*"aB .{)", "Aba", "bab"])).map("".join), min_size=10),
)
def test_every_match_holds_one_of_the_patterns_cues(source, texts):
    try:
        with warnings.catch_warnings(action="ignore"):
            pattern = re.compile(source, re.IGNORECASE)
    except re.error:
        assume(False)
    needed = cues(pattern)
    for text in filter(pattern.search, texts):
        assert not needed or any(cue in text.lower() for cue in needed)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"\b\d+ (?:days?|weeks?)\b", ["day", "week"]),
        (r"(?:full )?Refund(?! policy)", ["refund"]),
        (r"sorry|\d+", []),
        (r"(?x) a b", []),
    ],
)
def test_the_cues_are_the_longest_pieces_that_a_match_needs(source, expected):
    assert list(cues(re.compile(source))) == expected


@pytest.mark.parametrize(
    ("source", "runs_away"),
    [
        (r"(?x) ( a+ ) +  # why", True),
        (r"(a++)+", False),
        (r"([+)]+x)+", False),
        (r"(\b\w+)*", True),
    ],
)
def test_the_outline_knows_the_rarer_syntax(source, runs_away):
    assert repeats_a_repeat(re.compile(source)) is runs_away
