from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policylab.scorer import load_policy
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import DEFAULT_POLICY, parse_policy
from tests.helpers import GOOD_APPROVAL, RETURN

TEXT = DEFAULT_POLICY.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('phrases = ["guarantee"', 'phrase = ["guarantee"',
         'check "no-promises": unknown key "phrase". Did you mean "phrases"'),
        ("format = 1", "format = 2", "format 2 is newer than 1"),
        ('kind = "limit"', 'kind = "limits"', 'Did you mean "limit"'),
        ("penalty = 6", 'penalty = "6"', '"penalty" has to be a number'),
        ("penalty = 6", "penalty = nan", '"penalty" has to be a number'),
        ("words = [45, 110]", "words = [110, 45]", "the fewest and the most"),
        ('id = "no-blame"', 'id = "no-promises"', "used twice"),
        ('when = "approve"', 'when = "aprove"', 'unknown fact "aprove". Did you mean "approve"'),
        ("days_late >= 10", "days_late >= 'ten'", "different types"),
        ("days_late >= 10", "days_late => 10", "cannot read"),
        ("patterns = ['^ ?", "patterns = ['(^ ?", "not a regular expression"),
        ("min = 1, max = 21", "min = 30, max = 21", 'fact "days_late": "max" has to be'),
        ("scale = 4", "scale = ", "not valid TOML"),
    ],
)  # fmt: skip
def test_an_error_names_the_file_the_line_and_the_cause(old, new, message):
    with pytest.raises(InputError, match=message) as caught:
        parse_policy(TEXT.replace(old, new, 1), "mine.toml")
    assert str(caught.value).startswith("mine.toml, line ")
    if "max" not in old:
        assert caught.value.line == TEXT[: TEXT.index(old)].count("\n") + 1


def test_a_file_saved_on_windows_reads_the_same(tmp_path, larkfield):
    path = tmp_path / "policy.toml"
    path.write_bytes(TEXT.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_policy(path).score("Sorry, sorry.", RETURN) == larkfield.score(
        "Sorry, sorry.", RETURN
    )


def test_a_missing_file_is_a_value_error_that_names_it():
    with pytest.raises(ValueError, match=r"nowhere\.toml: cannot read"):
        load_policy("nowhere.toml")


@pytest.mark.parametrize("text", ["a = " + "[" * 5000, "#" * 2_000_001, "a = 1" + "0" * 9999])
def test_a_file_past_the_limits_is_refused(text):
    with pytest.raises(InputError):
        parse_policy(text)


def test_rows_give_literal_cases():
    policy = parse_policy(
        'format = 1\n[[case]]\nkind = "late"\neligible = "days > 3"\n'
        'rows = [{ message = "Late!", facts = { days = 5 } }, { days = 1 }]'
    )
    assert [(c.message, c.eligible) for c in policy.kinds[0].rows] == [("Late!", True), ("", False)]


VALUES = ["1", "-1", "1.5", "true", '""', '"x"', "[]", "[1]", '[""]', "{}", "[{}]", "[[]]", "inf"]
VALUES += ["2026-01-01", "07:00:00", "{ min = 1 }", "\"a < 'b'\"", '["("]', "[{ facts = 1 }]"]


@given(st.data())
def test_any_damage_to_a_policy_gives_a_policy_or_a_clear_error(data):
    lines = TEXT.split("\n")
    for _ in range(data.draw(st.integers(1, 3))):
        index = data.draw(st.integers(0, len(lines) - 1))
        key = data.draw(st.sampled_from([lines[index].split("=")[0], "rows ", "when ", "facts "]))
        options = st.sampled_from([f"{key}= {value}" for value in VALUES]) | st.text(max_size=9)
        lines[index] = data.draw(options)
    with suppress(InputError):
        assert 0 <= parse_policy("\n".join(lines)).score(GOOD_APPROVAL, RETURN).reward <= 1
