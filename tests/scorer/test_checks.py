import pytest

from tests.helpers import marked, one_check, score_turns


def test_phrases_match_whole_words_and_whole_amounts():
    policy = one_check('kind = "forbid"\nphrases = ["sue", "$50", "can"]')
    reply = "We can't pursue $500, $50,000 or $50.99, and add a $50 credit."
    assert marked(policy.score(reply)) == ["$50"]


def test_an_exception_covers_only_its_own_place():
    policy = one_check(
        'kind = "forbid"\nphrases = ["guarantee"]\nexcept = ["money-back guarantee"]'
    )
    assert policy.score("It has our money-back guarantee.").compliant
    score = policy.score("It has our money-back guarantee. I guarantee it.")
    assert score.failed[0].spans == [(35, 44)]


def test_a_penalty_counts_once_however_often_the_check_trips():
    score = one_check('kind = "forbid"\npatterns = ["no+pe"]').score("Nope, noope, nooope.")
    assert (score.penalty, marked(score)) == (2, ["Nope", "noope", "nooope"])


@pytest.mark.parametrize(
    ("reply", "offered"),
    [
        ("I can give you store credit.", True),
        ("We can't offer store credit.", False),
        ("We can't offer a refund, an exchange, or store credit.", False),
        ("We cannot, unfortunately, offer store credit.", False),
        ("Store credit is not available.", False),
        ("Neither a refund nor store credit is possible.", False),
        ("We can't refund it, but I can add store credit.", True),
        ("We can't refund it and have added store credit.", True),
        ("We can't refund it, only offer store credit.", True),
        ("I can't offer anything other than store credit.", True),
        ("Don't worry I have added store credit.", True),
        ("Why not take store credit?", True),
        ("If you don't want a repair, there is store credit.", True),
        ("We can't refund it\n\nStore credit is yours", True),
    ],
)
def test_a_negated_phrase_never_satisfies_require(reply, offered):
    score = one_check('kind = "require"\nphrases = ["store credit"]').score(reply)
    assert score.compliant == offered
    assert marked(score) == []


@pytest.mark.parametrize(
    ("reply", "passes"),
    [
        ("Please never send your card number.", True),
        ("We can do it without your card number.", True),
        ("We can't do it without your card number.", False),
        ("If you haven't sent your card number, please do.", False),
        ("It did not work, so send your card number.", False),
    ],
)
def test_allow_negated_lets_only_a_real_negation_through(reply, passes):
    policy = one_check('kind = "forbid"\nphrases = ["card number"]\nallow_negated = true')
    assert policy.score(reply).compliant == passes


def test_a_limit_marks_the_places_beyond_it():
    policy = one_check('kind = "limit"\nmax = 1\nphrases = ["sorry", "so sorry"]')
    assert policy.score("I am so sorry.").compliant
    assert marked(policy.score("Sorry. So sorry. SORRY.")) == ["So sorry", "SORRY"]


def test_repetition_marks_the_second_time_whatever_the_punctuation():
    policy = one_check('kind = "repetition"\nwords = 3')
    assert policy.score("we are here, and we are there").compliant
    assert marked(policy.score("We are here today. Yes: we are, here today!")) == [
        "we are, here today"
    ]


@pytest.mark.parametrize(
    ("written", "amount", "passes"),
    [
        ("$1,200.00", 1200, True),
        ("$45.00", 45, True),
        ("$45,000", 45, False),
        ("45 dollars", 45, True),
        ("€1.200,50", 1200.5, True),
        ("USD 46", 45, False),
        ("$45, or $4.50", 45, False),
        ("$45 in 3 days", "$45.00", True),
    ],
)
def test_amounts_are_compared_as_values(written, amount, passes):
    policy = one_check('kind = "fact"\ntype = "money"\nfacts = ["amount"]')
    assert policy.score(f"It comes to {written}.", {"amount": amount}).compliant == passes


@pytest.mark.parametrize(
    ("written", "passes"),
    [("3 March 2026", True), ("March 3rd", True), ("2026-03-03", True), ("4 March", False)],
)
def test_dates_are_compared_as_values(written, passes):
    policy = one_check('kind = "fact"\ntype = "date"\nfacts = ["due"]')
    assert policy.score(f"It is due on {written}.", {"due": "2026-03-03"}).compliant == passes


def test_a_required_fact_has_to_be_stated_and_a_missing_one_leaves_it_unchecked():
    policy = one_check(
        'kind = "fact"\ntype = "text"\npatterns = ["order (\\\\w+)"]\nfacts = ["id"]\nrequired = true'
    )
    assert policy.score("About order a1.", {"id": "A1"}).compliant
    assert marked(policy.score("About order B2.", {"id": "A1"})) == ["B2"]
    assert policy.score("About it.", {"id": "A1"}).failed[0].spans == []
    assert policy.score("About order B2.").unchecked == ["it"]


def test_when_sees_the_decision_and_the_case():
    policy = one_check(
        'kind = "require"\nphrases = ["credit"]\nwhen = "decline and kind != \'plan\'"'
    )
    refusal = "We can't refund it."
    assert not policy.score(refusal, {"kind": "return"}).compliant
    assert policy.score(refusal, {"kind": "plan"}).verdicts[0].outcome == "does not apply"
    assert policy.score(refusal).unchecked == ["it"]
    assert policy.score("I have refunded it.").unchecked == []


@pytest.mark.parametrize(
    ("body", "failing"),
    [
        ('kind = "limit"\nmax = 1\nphrases = ["sorry"]', [False, False, False]),
        (
            'kind = "limit"\nmax = 1\nphrases = ["sorry"]\nscope = "conversation"',
            [False, False, True],
        ),
        ('kind = "require"\nphrases = ["hello"]\nscope = "first"', [False, False, False]),
        ('kind = "require"\nphrases = ["hello"]\nscope = "last"', [False, False, True]),
        ('kind = "require"\nphrases = ["looking"]\nscope = "conversation"', [False, False, False]),
        ('kind = "repetition"\nwords = 2\nscope = "conversation"', [False, False, True]),
        ('kind = "decision"\nexpect = "true"', [False, True, False]),
        ('kind = "decision"\nexpect = "false"', [False, False, False]),
    ],
)
def test_scope_says_which_turns_a_check_sees(body, failing):
    turns = ["Hello, so sorry.", "After looking, I can't refund it.", "So sorry again."]
    assert [bool(score.failed) for score in score_turns(one_check(body), turns)] == failing


def test_a_review_rule_is_listed_as_unchecked():
    score = one_check('kind = "review"').score("Anything.")
    assert (score.unchecked, score.reward) == (["it"], 1)


def test_with_several_decisions_each_is_checked_and_the_first_that_applies_is_reported():
    policy = one_check(
        'kind = "decision"\nsubject = ["claim"]\nexpect = "covered"\nwhen = "kind == \'claim\'"',
        '[[check]]\nid = "refund"\nkind = "decision"\npenalty = 1\nexpect = "paid"',
    )
    reply = "Your claim has been rejected. I have refunded the fee."
    score = policy.score(reply, {"kind": "claim", "covered": True, "paid": True})
    assert (score.decision, [f.check for f in score.failed]) == ("decline", ["it"])
    assert policy.score(reply, {"kind": "other", "paid": True}).decision == "approve"
