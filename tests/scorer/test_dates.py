import pytest

from tests.helpers import marked, one_check

POLICY = one_check('kind = "fact"\ntype = "date"\nfacts = ["due"]\nrequired = true')


@pytest.mark.parametrize(
    "written",
    ["14-Jun-2028", "14/Jun/28", "14JUN2028", "June the 14th", "the 14th of June", "14.06.28", "2028.06.14", "Jun-14-2028", "14. June 2028"],
)  # fmt: skip
def test_a_date_is_seen_in_any_common_form(written):
    assert not POLICY.score(f"Pay by {written}.", {"due": "2028-06-14"}).failed
    assert marked(POLICY.score(f"Pay by {written}.", {"due": "2028-06-15"}))


@pytest.mark.parametrize("fact", ["14-Jun-2028", "14-Jun-28", "14.06.28", "June the 14th, 2028"])
def test_a_fact_may_be_in_those_forms_too(fact):
    assert POLICY.facts.read_case({"due": fact}).facts == {"due": "2028-06-14"}


@pytest.mark.parametrize(
    ("more", "wrong"),
    [
        ("Box 3 may come later.", []),
        ("The 2nd may not fit.", []),
        ("Our sort code is 20-11-05.", []),
        ("See https://shop.test/2021/03/04/terms.", []),
        ("3 May works too.", ["3 May"]),
        ("Or by 3 may please.", ["3 may"]),
    ],
)
def test_what_only_looks_like_a_date_is_passed_over(more, wrong):
    assert marked(POLICY.score(f"Pay by 14 June. {more}", {"due": "2028-06-14"})) == wrong
