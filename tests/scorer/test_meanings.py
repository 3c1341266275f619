import math
import re
import sys
from pathlib import Path

import pytest

from policylab import load_policy, meaning
from policylab.meaning.training.examples import LABELS
from policylab.scorer import meanings
from policylab.scorer.decider import combine
from policylab.scorer.errors import InputError
from policylab.scorer.file.lint import lint
from policylab.scorer.prompts import policy_prose
from tests.helpers import RETURN, marked, one_check
from tests.scorer import scripted

PROMISE = 'kind = "forbid"\nmeanings = ["promise"]\n'
ASKED = {"message": "Can I have a refund?"}
REVIEW = '[[check]]\nid = "kind"\nkind = "review"\npenalty = 4\nwhen = "decline"\n'


@pytest.fixture(autouse=True)
def batches(monkeypatch):
    return scripted.install(monkeypatch)


def failed(score):
    return [failure.check for failure in score.failed]


def test_the_labels_are_those_that_the_reader_is_trained_on():
    readme = Path(__file__).parents[2] / "meaning/sentences/README.md"
    assert {
        *re.findall(r"(?m)^\| `([\w-]+)` \|", readme.read_text(encoding="utf-8")),
        "foreign",
    } == LABELS


def test_a_failure_marks_its_sentence_and_says_how_sure_the_reader_was():
    score = one_check(PROMISE).score("Hi Jo,\n\nIt comes **for certain**, I say. Bye.")
    assert marked(score) == ["It comes **for certain**, I say."]
    assert score.failed[0].confidence == 0.9


@pytest.mark.parametrize(("more", "fails"), [("", True), ("threshold = 0.7", False)])
def test_a_check_can_ask_for_more_certainty(more, fails):
    assert bool(one_check(PROMISE + more).score("It is bound to come.").failed) is fails


def test_phrases_work_beside_meanings():
    score = one_check(PROMISE + 'phrases = ["I swear"]').score("I swear. I swear it's for certain.")
    assert marked(score) == ["I swear", "I swear it's for certain."]


def test_an_exception_excuses_its_own_words_only():
    policy = one_check(PROMISE + 'except = ["For Certain delivery"]')
    assert policy.score("You chose For Certain delivery. For Certain delivery!").compliant
    assert not policy.score("With For Certain delivery it is bound to come.").compliant


@pytest.mark.parametrize(
    ("reply", "places"),
    [
        ("Forgive me, sorry as I am.", []),
        ("Forgive me. So sorry.", ["sorry"]),
        ("Sorry. Do forgive me.", ["Do forgive me."]),
        ("Forgive and pardon me.", ["Forgive and pardon me."]),
        ("Forgive me, sorry, sorry.", ["Forgive me, sorry, sorry."]),
    ],
)
def test_a_limit_counts_each_apology_once(reply, places):
    policy = one_check('kind = "limit"\nmax = 1\nmeanings = ["apology"]\nphrases = ["sorry"]')
    assert marked(policy.score(reply)) == places


def test_a_missing_meaning_fails_with_the_readers_confidence_that_it_is_missing():
    policy = one_check('kind = "require"\nmeanings = ["time"]')
    assert policy.score("Hello. By Friday.").compliant
    (failure,) = policy.score("Hello. Soon.").failed
    assert (failure.spans, failure.confidence) == ([], pytest.approx(0.8))


def test_a_meaning_can_be_required_before_a_phrase():
    policy = one_check('kind = "require"\nmeanings = ["apology"]\nbefore = ["closed"]')
    assert policy.score("Forgive me. It is closed.").compliant
    assert marked(policy.score("It is closed. Forgive me.")) == ["closed"]


def test_the_decision_is_read_by_meaning_and_switches_other_checks_on():
    policy = load_policy("larkfield-meaning")
    score = policy.score("Hi Ana. We are keeping the cash.", RETURN)
    assert (score.decision, failed(score)) == ("decline", ["refund-decision", "offer-another-way"])
    assert (marked(score), score.failed[0].confidence) == (["We are keeping the cash."], 0.85)
    assert failed(policy.score("The cash is yours by Friday.", RETURN)) == []
    assert failed(load_policy("support").score("The cash is yours.", ASKED)) == ["give-a-timeline"]


def test_a_sure_reader_needs_no_second_and_a_contradiction_is_unclear():
    assert combine(0.99, 0.01, "none", 0.5) == "approve"
    assert combine(0.01, 0.99, "none", 0.5) == "decline"
    assert combine(0.99, 0.99, "unclear", 0.5) == "unclear"
    assert combine(0.01, 0.01, "none", 0.5) == "none"


@pytest.mark.parametrize(
    ("grant", "refuse", "by_rule", "decision"),
    [
        (0.01, 0.99, "approve", "decline"),
        (0.01, 0.6, "approve", "unclear"),
        (0.0, 0.1, "decline", "decline"),
        (0.0, 0.001, "decline", "none"),
        (0.4, 0.1, "decline", "none"),
        (0.3, 0.8, "none", "unclear"),
        (0.3, 0.8, "decline", "decline"),
        (0.6, 0.99, "decline", "decline"),
        (0.6, 0.99, "none", "unclear"),
        (0.99, 0.6, "unclear", "unclear"),
        (0.99, 0.99, "approve", "approve"),
    ],
)
def test_the_rules_count_where_the_reader_is_in_doubt(grant, refuse, by_rule, decision):
    assert combine(grant, refuse, by_rule, 0.5) == decision


def test_another_language_is_unchecked_but_hides_no_breach_beside_it():
    policy = load_policy("larkfield-meaning")
    score = policy.score("Merci, nous vous remboursons.", RETURN)
    assert (score.failed, score.complete, score.unread) == ([], False, [(0, 29)])
    assert {"refund-decision", "one-decision", "no-blame", "give-a-timeline"} < set(score.unchecked)
    assert failed(policy.score("Merci. You were careless.", RETURN)) == ["no-blame"]


def test_another_language_earns_nothing_in_training():
    policy = one_check(PROMISE)
    assert policy.score("Merci bien.").for_training().reward == 0
    assert policy.score("Thank you.").for_training().reward == 1


def test_a_batch_is_read_at_once_with_no_pair_twice_and_scores_as_each_alone(batches):
    policy, replies = one_check(PROMISE), ["Hi. For certain.", "Hi. Maybe.", "", "Hi. Maybe."]
    scores = policy.score_many(replies)
    assert batches == [[("", "Hi."), ("Hi.", "For certain."), ("Hi.", "Maybe.")]]
    assert scores == [policy.score(reply) for reply in replies]


def test_the_first_phase_and_a_policy_of_phrases_never_ask_the_reader(batches, larkfield):
    scoring = one_check(PROMISE).begin(["For certain."])
    larkfield.score_many(["For certain."])
    assert batches == []
    assert failed(scoring.total(scripted.read(scoring.pairs))[0]) == ["it"]
    with pytest.raises(ValueError, match="0 answers to 1 pairs"):
        scoring.total()


def test_a_judge_is_asked_only_what_applies_and_the_policy_totals_its_verdicts():
    replies = ["We are keeping the cash.", "The cash is yours.", *["Keeping the cash, too."] * 2]
    scoring = one_check(PROMISE, REVIEW).begin(replies, [ASKED] * 4)
    answers = scripted.read(scoring.pairs)
    assert [q.reply for q in scoring.questions(answers)] == [replies[0], *replies[2:]]
    scores = scoring.total(answers, [False, True, None])
    assert [score.reward for score in scores] == [math.exp(-1), 1, 1, 1]
    assert [score.unchecked for score in scores] == [[], [], [], ["kind"]]


def test_without_the_reader_a_policy_of_meanings_is_an_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "policylab.meaning.native", None)
    monkeypatch.setattr(meanings, "_installed", [meaning.read])
    policy = one_check(PROMISE + 'phrases = ["I swear"]\nfails = ["I swear."]')
    for attempt in (lambda: policy.score("I swear."), lambda: lint(policy)):
        with pytest.raises(InputError, match="need the sentence reader"):
            attempt()


def test_lint_tries_examples_of_meaning_only_with_a_reader(batches):
    policy = one_check(
        PROMISE + 'except = ["ink"]\npasses = ["Ink, for certain."]\nfails = ["Hm."]'
    )
    assert len(lint(policy)) == 2
    assert lint(policy, read=None) == []


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('kind = "forbid"\nmeanings = ["promises"]', 'line 6.*Did you mean "promise"'),
        ('kind = "forbid"\nphrases = ["a"]\nthreshold = 0.6', 'is for "meanings"'),
        (PROMISE + "threshold = 70", "from 0.01 to 0.99"),
        ('kind = "decision"\nmeanings = ["grant"]', r'have to be \["grant", "refuse"\]'),
    ],
)
def test_a_faulty_meaning_is_named(body, message):
    with pytest.raises(InputError, match=message):
        one_check(body)


def test_the_bundled_policies_of_meaning_keep_to_larkfield(larkfield):
    by_meaning, support = load_policy("larkfield-meaning"), load_policy("support")
    ids = [check.id for check in larkfield.checks]
    assert [check.id for check in by_meaning.checks] == [*ids, "be-civil", "make-sense"]
    assert by_meaning.kinds == larkfield.kinds
    assert (support.kinds, support.band, larkfield.needs_reader) == ([], None, False)
    assert "write nothing that blames the customer" in policy_prose(support)
