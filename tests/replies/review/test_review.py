import json
import re
import tomllib
from datetime import timedelta
from importlib.resources import files

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

from policylab.replies.masking.masker import Masker
from policylab.replies.review import charts
from policylab.replies.review.labels import parse_labels
from policylab.replies.review.marks import Marks
from policylab.replies.review.report import report
from policylab.replies.review.selection import Query, changes, select, verdicts
from policylab.scorer.file.loading import parse_policy
from policylab.scorer.share import Share
from tests.helpers import RETURNS, policylab
from tests.replies.month import MARKUP, POLICY, bars, counts, month
from tests.replies.review.reviewing import reviewed

CSV, TRUTH = month(300)


REVIEW, BATCH = reviewed(CSV)


def first_with(*faults):
    return next(index for index, each in enumerate(TRUTH) if each.faults == list(faults))


def test_the_reports_figures_are_those_that_were_planted():
    page = report(REVIEW, BATCH)
    assert bars(page, "agent") == counts(TRUTH, lambda each: each.agent)
    mondays = counts(TRUTH, lambda each: each.day - timedelta(each.day.weekday()))
    assert bars(page, "period") == {f"Week of {d.day} {d:%b %Y}": n for d, n in mondays.items()}
    months = bars(report(REVIEW, BATCH, "month"), "period")
    assert months == counts(TRUTH, lambda each: f"{each.day:%B %Y}")
    assert list(months) == ["July 2026", "August 2026", "September 2026"]
    planted = [sum(fault in each.faults for each in TRUTH) for fault in ("calm", "policy", "long")]
    assert bars(page, "rule") == {
        'Never write "calm down".': (planted[0], len(TRUTH)),
        'Never write "company policy".': (planted[1], len(TRUTH)),
        "Keep to 60 words at most.": (planted[2], len(TRUTH)),
        f"Use your judgement about {MARKUP}.": (0, 0),
    }


def test_the_report_holds_no_markup_of_a_users_and_nothing_of_a_customers():
    page = report(REVIEW, BATCH)
    soup = BeautifulSoup(page, "html.parser")
    assert not soup.select("img, script, link, iframe")
    assert len(soup.select("section.agent")) == len({each.agent for each in TRUTH})
    assert soup.select(".example")
    assert {mark.text for mark in soup.select(".example mark")} == {"calm down", "company policy"}
    assert not any(secret in page for secret in ("Xiomara", "Thaddeus", "7946", "xq@"))
    assert "[name]" in page


def test_a_wrong_customers_name_is_masked_too():
    rows = (
        "Customer name,Reply\nXiomara Quenneville,Hi Thaddeus. Calm down.\nThaddeus Okonkwo,Hi.\n"
    )
    assert "Thaddeus" not in report(*reviewed(rows))


@given(st.lists(st.sampled_from(["calm down", "020 7946 0123", "a@example.com", "so", "\n"])))
def test_marks_stay_on_their_words_after_masking(pieces):
    score = REVIEW.policy.score(", ".join(pieces))
    masked = Masker().score(score)
    quoted = [masked.text[start:end] for each in masked.failed[:1] for start, end in each.spans]
    assert quoted == ["calm down"] * pieces.count("calm down")


def test_nine_replies_are_not_ranked_as_nine_hundred():
    rows = [("Few", "Calm down.")] * 5 + [("Few", "Hello.")] * 4
    rows += [("Many", "Calm down.")] * 400 + [("Many", "Hello.")] * 500 + [("Top", "Hello.")] * 200
    review, _ = reviewed("Agent,Reply\n" + "".join(f"{a},{b}\n" for a, b in rows))
    assert review.ranked_agents() == ["Many", "Few", "Top"]
    said = [
        charts.standing(review.agents[n].no_breach, review.team.no_breach) for n in ("Many", "Few")
    ]
    assert said == ["below the team", "too few replies to tell"]


def test_rounding_never_hides_a_breach():
    review, _ = reviewed("Reply\n" + "Hello.\n" * 300 + "Calm down.\n")
    assert "That is &gt;99%" in charts.headline(review.team)


def test_marks_correct_the_figures_and_count_false_flags():
    review, before = REVIEW.with_marks(Marks()), REVIEW.team.no_breach.count
    review.mark(first_with("calm"), "calm", False)
    assert review.team.no_breach.count == before + 1
    assert review.replies[first_with("calm")].graded.trainable
    review.mark(first_with("calm", "policy"), "calm", True)
    review.mark(first_with(), "judge", True)
    assert not review.replies[first_with()].graded.trainable
    assert (review.team.no_breach.count, review.team.overturned) == (before, 2)
    assert review.team.false_flags["calm"] == Share(1, 2)
    assert "false flags: 1 of 2 marked (50%" in charts.by_rule(review, review.team)
    assert "needs a person, who marked 1 breach" in charts.by_rule(review, review.team)


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 20),
            st.sampled_from(["calm", "policy", "judge"]),
            st.sampled_from([True, False, None]),
        )
    )
)
def test_any_marking_gives_what_its_saved_file_gives_afresh(presses):
    review = REVIEW.with_marks(Marks())
    for press in presses:
        review.mark(*press)
    again = REVIEW.with_marks(Marks(parse_labels(review.marks.as_text(), "marks")))
    assert again.replies == review.replies
    assert charts.by_rule(again, again.team) == charts.by_rule(review, review.team)
    assert charts.by_agent(again) == charts.by_agent(review)
    assert charts.headline(again.team) == charts.headline(review.team)


def test_a_mark_is_on_one_sending_of_a_text_and_finds_it_in_another_export():
    review, _ = reviewed("Ticket,Reply\n1,Calm down.\n2,Calm down.\n")
    assert review.mark(1, "calm", False) == [1]
    later, _ = reviewed("Ticket,Reply\n2,Calm down.\n3,Calm down.\n", marks=review.marks.as_text())
    assert [each.graded.score.compliant for each in later.replies] == [True, False]
    bare = json.dumps({"reply": "Calm down.", "keeps": ["calm"]})
    assert (
        reviewed("Ticket,Reply\n2,Calm down.\n3,Calm down.\n", marks=bare)[0].team.no_breach.count
        == 2
    )


def test_a_bars_replies_come_worst_first():
    found = select(REVIEW, Query(agent="Cy"))
    assert {TRUTH[index].agent for index in found} == {"Cy"}
    assert len(found) == counts(TRUTH, lambda each: each.agent)["Cy"][1]
    assert "calm" in TRUTH[found[0]].faults
    assert not TRUTH[found[-1]].faults
    assert sorted(select(REVIEW, Query(rule="policy"))) == [
        index for index, each in enumerate(TRUTH) if "policy" in each.faults
    ]


def test_an_edit_changes_the_verdicts_of_the_rule_that_was_edited():
    edited, _ = reviewed(CSV, policy=POLICY.replace('["company policy"]', '["red tape"]'))
    changed = changes(verdicts(REVIEW), verdicts(edited))
    assert list(changed) == [index for index, each in enumerate(TRUTH) if "policy" in each.faults]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "month.csv").write_text(CSV, newline="")
    (tmp_path / "p.toml").write_text(POLICY)
    return tmp_path


def test_the_commands_take_the_marks(folder):
    review = REVIEW.with_marks(Marks())
    review.mark(first_with("calm"), "calm", False)
    (folder / "marks.jsonl").write_text(review.marks.as_text())
    given = "month.csv", "--policy", "p.toml", "--labels", "marks.jsonl", "-o"
    assert policylab("report", *given, "r.html", cwd=folder).returncode == 0
    assert (folder / "r.html").read_text(encoding="utf-8") == report(review, BATCH)
    policylab("transcripts", *given, "t.jsonl", cwd=folder)
    assert (folder / "t.jsonl").read_text().count("Please calm down") == 1
    done = policylab("policy", "check", "p.toml", "--labels", "marks.jsonl", "--json", cwd=folder)
    assert json.loads(done.stdout)["checks"]["calm"]["falsely_flagged"]["count"] == 1


@pytest.mark.parametrize("rest", ["-o month.csv", "-o p.toml", "gone.csv -o earlier.html"])
def test_a_report_replaces_no_input_and_no_fuller_report(folder, rest):
    (folder / "earlier.html").write_text("An earlier report.")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    done = policylab("report", "--policy", "p.toml", "month.csv", *rest.split(), cwd=folder)
    assert done.returncode == 2
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_wrong_decision_is_shown_with_its_rule_and_the_facts():
    page = report(*reviewed("Reply,Days\nYour refund is approved.,45\n", RETURNS))
    (said,) = BeautifulSoup(page, "html.parser").select(".example li")
    assert said.text == "Refund a return within 30 days. (days: 45)"


def test_a_blank_fact_keeps_a_reply_out_of_training_whatever_it_says():
    rows = "Reply,Days\nYour refund is approved.,\nHere is a link to sign in.,\n"
    review, _ = reviewed(rows, RETURNS)
    assert [each.graded.trainable for each in review.replies] == [False, False]


def test_the_samples_policy_is_its_rulebook_confirmed():
    sample = files("policylab.replies") / "sample"
    policy = tomllib.loads(text := (sample / "policy.toml").read_text("utf-8"))
    rules = re.findall(r"^\d+\. (.*)", (sample / "rulebook.md").read_text("utf-8"), re.M)
    parts = [policy["reward"], *policy["check"], *policy["case"]]
    assert sorted(part["source"] for part in parts if "source" in part) == sorted(rules)
    assert not parse_policy(text).unconfirmed


@pytest.mark.parametrize(
    "rows",
    [
        "Ticket,Reply\n+447700900123,Calm down.\nxq@example.com,Calm down!",
        "Ticket,Customer,Reply\nXiomara Quenneville,Xiomara Quenneville,Calm down.",
        "Date,Customer,Reply\n2026-03-02,,Hi.\n2026-03-03,,Hi.\nask Xiomara,Xiomara Q,Calm down.",
        'Message,Reply\nFrom Xiomara Quenneville,"Dear Ms Xiomara Quenneville,\nCalm down, Xiomara."',
    ],
)
def test_a_customer_is_masked_wherever_the_report_would_show_them(rows):
    page = report(*reviewed(rows))
    assert "Calm down" in page and not re.search("Xiomara|Quenneville|xq@|7700900", page)


def test_a_firms_name_is_masked_and_the_words_that_it_is_made_of_are_not():
    rows = "Customer,Reply\nThe Chain Company Ltd,Chain Company asked. The chain is company policy."
    (reply,) = BeautifulSoup(report(*reviewed(rows)), "html.parser").select(".reply")
    assert reply.text == "[name] asked. The chain is company policy1."


def test_marks_that_find_no_reply_are_counted():
    marks = Marks(parse_labels('{"reply": "Hi.", "breaks": ["calm"]}\n{"reply": "Other."}', "m"))
    assert marks.idle(each.scored for each in reviewed("Reply\nHi.\nHi.")[0].replies) == 1


def test_a_decision_check_that_does_not_apply_is_not_noted_as_unchecked():
    policy = RETURNS.replace("penalty = 5", 'penalty = 5\nwhen = "approve or decline"')
    page = report(*reviewed("Reply\nYour refund is approved.\nHere is a link.\n", policy))
    assert "Could not be checked in 1 of 2 replies" in page
