import io
import random

import pytest

from policylab.replies.texts import lines_of, split_replies
from tests.replies.reading import NO, YES, read


@pytest.mark.parametrize("ends", [["\n"], ["\r"], ["\r\n"], ["\n", "\r", "\r\n"]])
def test_a_long_text_has_the_lines_that_a_file_would_have(ends):
    chance = random.Random(0)
    pieces = ["", "a", "é\u2028", "b" * 7]
    text = "".join(chance.choice(pieces) + chance.choice(ends) for _ in range(60_000)) + "last"
    assert list(lines_of(text)) == list(io.StringIO(text, newline=""))


def test_a_misquoted_row_far_down_a_table_loses_no_other_row():
    rows = [f'{number},"{YES}\nThanks."' for number in range(1_000)]
    table = "\n".join(["id,reply", *rows, '7,"Open" and "shut', f"8,{NO}"])
    replies, batch = read("a.csv", table)
    assert (len(replies), replies[-1].score.text) == (1_001, NO)
    assert [str(each).partition(":")[0] for each in batch.reading.problems] == ["a.csv, row 1002"]


def test_only_a_line_of_three_hyphens_parts_replies():
    text = "---\na ---\n----\n \t--- \r\nb\n---"
    assert list(split_replies(text)) == ["", "a ---\n----\n", "b\n", ""]
