import csv
import re
from collections import Counter
from importlib.resources import files

from bench.month import SAMPLE_REPLIES, write_month
from policylab.replies.masking.masker import Masker
from policylab.scorer.cases import Case

SAMPLE = files("policylab.replies") / "sample"


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def replies_of(path):
    return [row for row in rows_of(path) if (row["Role"], row["Public"]) == ("Agent", "Yes")]


def test_the_sample_is_what_its_program_writes_and_says_that_it_is_invented(tmp_path):
    write_month(tmp_path / "month.csv", SAMPLE_REPLIES)
    shipped = (SAMPLE / "month.csv").read_bytes()
    assert shipped == (tmp_path / "month.csv").read_bytes() and len(shipped) < 120_000
    assert b"invented" in shipped[:2_000] and b"invented" in (SAMPLE / "rulebook.md").read_bytes()
    replies = replies_of(SAMPLE / "month.csv")
    assert sorted(Counter(row["Author"] for row in replies).values()) == [9, 30, 40, 42, 56, 63]
    assert {row["Sent at"][:7] for row in replies} == {"2026-09"}


def test_a_month_has_the_size_and_the_span_that_are_asked_for(tmp_path):
    write_month(tmp_path / "a.csv", 2_001, months=5, seed=1)
    replies = replies_of(tmp_path / "a.csv")
    assert len(replies) == 2_001 and len({row["Body"] for row in replies}) > 1_950
    months = sorted({row["Sent at"][:7] for row in replies})
    assert months == ["2026-09", "2026-10", "2026-11", "2026-12", "2027-01"]
    assert not re.search(
        r"[][{}<>~|]|  ", "".join(row["Body"] for row in rows_of(tmp_path / "a.csv"))
    )


def test_its_numbers_and_addresses_are_fictional_and_masking_takes_them_and_nothing_else():
    found = Counter()
    for row in rows_of(SAMPLE / "month.csv"):
        first, last = row["Customer name"].split()
        agents = [row["Author"]] if row["Role"] == "Agent" else []
        masker = Masker.for_case(Case(None, {}), people=[row["Customer name"]], agents=agents)
        masked = masker.text(row["Body"])
        found += masker.found
        assert not re.search(rf"555|@|\b{first}\b(?! (?:the|I)\b)|{last}", masked)
    fictional = {"phone": r"\(?\d{3}\)?[ -]555-01\d\d", "email": r"[a-z.]+@example\.com"}
    fictional["address"] = r"(?i)\d+ (?:Example|Sample|Placeholder|Specimen) \w+"
    assert {kind for kind, _ in found} == {"phone", "email", "name", "address"}
    assert all(re.fullmatch(fictional.get(kind, "[A-Z][a-z]+"), value) for kind, value in found)
