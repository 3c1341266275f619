import re

import pytest

from policylab.engine.bases import shipped_base, unreadable
from policylab.scorer.file.loading import BUNDLED, load_policy, parse_policy, read_policy_text
from policylab.static import STATIC

LARKFIELD = read_policy_text(BUNDLED / "larkfield.toml")
KINDS = r'(?<=kind = ")(return|late|faulty|cancellation)"'
EDITS = {
    "the policy's name": LARKFIELD.replace("Larkfield", "Acme"),
    "every kind's and number's name": re.sub(
        r"\b(days|months|hours)_", r"my_\1_", re.sub(KINDS, r'\1_case"', LARKFIELD)
    ),
    "every message": re.sub(
        r"messages = \[.*?\n\]", 'messages = ["Bitte erstatten"]', LARKFIELD, flags=re.S
    ),
    "a new kind": LARKFIELD
    + '[[case]]\nkind = "pet"\neligible = "age < 3"\nfacts = { age = [1, 5] }',
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_larkfield_keeps_its_base(edit):
    assert EDITS[edit] != LARKFIELD
    assert shipped_base(parse_policy(EDITS[edit]), STATIC).stem == "larkfield"


@pytest.mark.parametrize("name", ["claims", "disputes", "suppliers"])
def test_a_policy_whose_cases_no_base_knows_has_no_shipped_one(name):
    assert shipped_base(load_policy(BUNDLED / f"{name}.toml"), STATIC) is None


def test_numbers_that_the_base_never_met_are_named_with_their_fact(base, larkfield):
    assert unreadable(base, larkfield) == []
    text = LARKFIELD.replace("min = 1, max = 21", "min = 1, max = 1000000").replace("[24,", "[25,")
    amounts, days, words = unreadable(base, parse_policy(text.replace('"Ana"', '"Zoe"')))
    assert 'the number 25 in "amount"' in amounts
    assert re.search(r'numbers from 5\d to 1000000 in "days_late"', days)
    assert words.endswith("words of the cases: Zoe.")
