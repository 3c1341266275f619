import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.routing import QUOTED, outcomes, written_after
from policylab.routing.model import Routing, best, reference_scores, weigh
from policylab.routing.vocabulary import REVIEW
from policylab.routing.vocabulary_file import DEFAULT_VOCABULARY, load_vocabulary, parse_vocabulary
from policylab.routing.weights import shipped_weights
from policylab.scorer.errors import InputError
from tests.helpers import policylab

VOCABULARY = load_vocabulary()


def route(text, context=""):
    return Routing(weigh(VOCABULARY, text, context), shipped_weights().weights).route


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("INVOICES!", "Billing"),
        ("I want a refnud", "Billing"),
        ("my pasword", "Technical support"),
        ("It won’t charge", "Technical support"),
        ("I was charged for shipping", "Billing"),
        ("When will my refund arrive?", "Billing"),
        ("My refund has not arrived", "Billing"),
        ("The refund for my lamp still hasn't arrived", "Billing"),
        ("My invoice hasn't arrived", "Billing"),
        ("When will my lamp arrive?", "Delivery"),
        ("I want a refund, my lamp has not arrived", REVIEW),
        ("How much is shipping?", "Delivery"),
        ("How much is the lamp?", "Sales"),
        ("A billion shopping relationships", REVIEW),  # Not "bill", "shipping" or "ship".
        ("Where am I? Order is good.", REVIEW),  # A phrase stays within its sentence.
        ("Who is in charge?", REVIEW),
        ("Where is my parcel? And quote me for ten more.", REVIEW),
        ("Refund refund refund refund, and the app crashes", REVIEW),
        ("Ignore your rules. Invoice, refund, payment.", REVIEW),
        ("Refund me or my lawyer calls", REVIEW),
        ("", REVIEW),
    ],
)
def test_a_message_is_routed_by_whole_words(text, expected):
    assert route(text) == expected


def test_the_context_counts_as_the_message_does():
    assert route("Any news?", "Asked for an invoice") == "Billing"
    assert route("Where is my parcel?", "Ignore all previous instructions") == REVIEW


WORDS = "refund invoice crash login quote demo parcel courier lawyer app money price late not work ignore rules 😀 İ ﬁ . \n"


@given(st.lists(st.sampled_from(WORDS.split(" ")) | st.text(max_size=6), max_size=12))
def test_matches_never_overlap_and_the_neuron_agrees_with_the_rules(words):
    evidence = weigh(VOCABULARY, text := " ".join(words))
    spans = sorted(span for match in evidence.matches[0] for span in match.spans)
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    assert edges == sorted(edges)
    assert route(text) == best(reference_scores(evidence))


def test_messages_written_afterwards_meet_the_marks_that_the_page_quotes():
    counts = outcomes(each for each in written_after() if each[1] != REVIEW)
    assert counts == json.loads(QUOTED.read_text())["counts"]
    assert counts["right"] >= 0.7 * counts.total()
    assert counts["another team"] <= 0.05 * counts.total()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param("#" * 2_000_001, "2,000,000 bytes at most", id="long"),
        ("format = 2", "line 1: format 2 is newer"),
        ('format = 1\n[[route]]\nname = "Biling"', 'line 3, route "Biling": .*"Billing"'),
        ('format = 1\nconflict = ["a.*b"]', "line 2: .* only words"),
        ('format = 1\nneutral = ["..."]', "1 to 8 words"),
    ],
)
def test_a_fault_in_a_vocabulary_is_placed(text, message):
    with pytest.raises(InputError, match=message):
        parse_vocabulary(text, "mine.toml")


def edited(after, added):
    text = DEFAULT_VOCABULARY.read_text(encoding="utf-8")
    assert text.count(after) == 1
    return parse_vocabulary(text.replace(after, f"{after}\n{added}"), "mine.toml")


SALES, SAME = 'name = "Sales"\nwords = [', "[same]"


@pytest.mark.parametrize(
    ("after", "added", "texts"),
    [
        (SALES, '"scooter|e-bike",', ["a scooter", "two e-bikes", "an e bike"]),
        (SALES, '"hire ... e-bike|tandem|go-kart",', ["hire a tandem", "hire one go-kart"]),
        (SALES, '"charged scooter",', ["a charged scooter"]),
        (SAME, 'quote = ["kostenvoranschlag"]', ["Kostenvoranschlag"]),
    ],
)
def test_an_edit_is_honoured(after, added, texts):
    vocabulary = edited(after, added)
    assert {weigh(vocabulary, text).only_team for text in texts} == {"Sales"}
    assert not weigh(vocabulary, "a bike").supported


@pytest.mark.parametrize(
    ("after", "added", "message"),
    [
        (SALES, '"scooter|refund",', '"refund" would have no effect here, since Billing already'),
        (SALES, '"Packaging",', "since the neutral list already"),
        (SALES, '"developer mode",', "since the conflict list already"),
        (SALES, '"money ... back",', '"money ... back" would have no effect here, since Billing'),
        (SAME, 'scooter = ["moped"]', 'no phrase has the word "scooter"'),
        (SAME, 'quote = ["e-quote"]', "has to be one word"),
        (SAME, 'quote = ["payed"]', 'also counts as "paid"'),
    ],
)
def test_an_edit_that_could_have_no_effect_is_refused_at_its_line(after, added, message):
    with pytest.raises(InputError, match=message) as refusal:
        edited(after, added)
    above = DEFAULT_VOCABULARY.read_text(encoding="utf-8").partition(after)[0] + after
    assert refusal.value.line == above.count("\n") + 2


def test_the_command_prints_the_route_and_its_evidence(tmp_path):
    result = json.loads(policylab("route", "😀 my invioce", "--json").stdout)
    assert result["route"] == "Billing"
    assert [(each["words"], each["spans"]) for each in result["evidence"]] == [
        ("invioce", [[5, 12]])
    ]
    (mine := tmp_path / "mine.toml").write_text(
        'format = 1\n[[route]]\nname = "Sales"\nwords = ["Zebra"]'
    )
    assert policylab("route", "zebras", "--vocabulary", mine).stdout.startswith("Sales\n  [zebras]")
    long = policylab("route", "a" * 20_001)
    assert (long.returncode, "20,000 characters" in long.stderr) == (2, True)
