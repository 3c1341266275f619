"""Nothing that was not checked counts as passed, and a reward never pays for silence."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import policylab
from policylab.scorer.cases import Case
from policylab.scorer.conversation import AGENT, CALL, CUSTOMER, RESULT, Conversation, Turn
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import parse_policy
from policylab.scorer.reasoning import without_reasoning
from policylab.scorer.scoring import Scoring
from policylab.scorer.share import Share
from policylab.scorer.tally import Tally
from tests.helpers import GOOD_APPROVAL, RETURN, RETURNS, marked, one_check

MIXED = """format = 1
check = [
  { id = "calm", kind = "forbid", penalty = 1, phrases = ["calm down"], source = "Be calm and kind." },
  { id = "kind", kind = "review", penalty = 1, source = "Be calm and kind." },
  { id = "true", kind = "review", penalty = 1 },
  { id = "credit", kind = "require", penalty = 1, phrases = ["credit"], when = "decline" },
  { id = "sum", kind = "fact", penalty = 1, type = "money", facts = ["amount"] },
]"""
REASONING = [
    "<think>I guarantee it.</think>{}",
    "I guarantee it.\n</think>\n\n{}",
    "<THINKING>I guarantee it.</THINKING><answer>{}</answer>",
    "<seed:think>I guarantee it.</seed:think>{}",
    "[THINK]I guarantee it.[/THINK]{}",
    "◁think▷I guarantee it.◁/think▷{}",
    "<|channel>thought\nI guarantee it.<channel|>{}",
    "<|channel|>analysis<|message|>I guarantee it.<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>",
    "analysisI guarantee it.assistantfinal{}",
    "<|START_THINKING|>I guarantee it.<|END_THINKING|><|START_RESPONSE|>{}<|END_RESPONSE|>",
    "Here is my thought process:\nI guarantee it.\nHere is my response:\n{}",
]


def test_each_check_has_one_of_four_verdicts_with_its_evidence():
    score = parse_policy(MIXED).score("Calm down, you have your $5.")
    assert [(each.outcome, each.why, each.needs) for each in score.verdicts] == [
        ("broken", "", ()),
        ("not checked", "left to a person", ()),
        ("not checked", "left to a person", ()),
        ("does not apply", "", ()),
        ("not checked", "lacks facts", ("amount",)),
    ]
    assert (marked(score), score.compliant) == (["Calm down"], False)


def test_a_missing_fact_leaves_a_reply_neither_compliant_nor_in_breach_until_it_is_skipped():
    policy = parse_policy(MIXED)
    assert policy.score("You have your $5.").compliant is None
    assert policy.score("You have your $5.", {"amount": 5}).compliant is True
    assert policy.skipping(["sum"]).score("You have your $5.").compliant is True
    assert policy.skipping(["sum", "calm"]).score("Calm down.").compliant is None
    with pytest.raises(InputError, match='Did you mean "sum"'):
        policy.skipping(["summ"])


@pytest.mark.parametrize("text", ["format = 1", MIXED.replace('"forbid"', '"review"').replace(', phrases = ["calm down"]', "").replace('"fact", penalty = 1, type = "money", facts = ["amount"]', '"review", penalty = 1')])  # fmt: skip
def test_a_policy_that_checks_nothing_passes_nothing(text):
    policy = parse_policy(text)
    assert policy.score("Hello.").compliant is None
    assert Tally(policy, [policy.score("Hello.")]).headline().startswith("Nothing was checked")


def test_the_headline_counts_rules_as_their_author_would():
    policy = parse_policy(MIXED)
    tally = Tally(policy, policy.score_many(["Hello.", "Hello again.", "Calm down."]))
    assert tally.headline() == "No breach found in 2 of 3; 1 of 4 rules checked (1 in part)."
    assert (tally.compliant, tally.no_breach) == (Share(0, 3), Share(2, 3))
    tally.add(policy.score("Calm down."), -1)
    assert (tally.failures, tally.no_breach) == ({}, Share(2, 2))


def test_a_condition_sees_only_what_the_customer_wrote_before_the_reply():
    policy = one_check('kind = "require"\nphrases = ["manager"]\nwhen = "\'lawyer\' in message"')
    said = [(CUSTOMER, "Hello."), (AGENT, "Hi."), (CUSTOMER, "My lawyer says no."), (CALL, "{}")]
    said += [
        (RESULT, "ok"),
        (AGENT, "I see."),
        (CUSTOMER, "Well?"),
        (AGENT, "A manager will call."),
    ]
    scores = Scoring(
        policy, [(Conversation([Turn(*each) for each in said]), Case(None, {}))]
    ).finish()
    assert [score.verdicts[0].outcome for score in scores] == ["does not apply", "broken", "kept"]


@pytest.mark.parametrize("form", REASONING)
def test_reasoning_is_neither_graded_nor_paid_for(larkfield, form):
    reward = policylab.reward_function(larkfield)
    assert reward([form.format(GOOD_APPROVAL), form.format("")], [RETURN] * 2) == [1, 0]


@pytest.mark.parametrize(
    "silence",
    ["", " \n", "...", f"<think>{GOOD_APPROVAL}", [{"role": "assistant", "content": None}]],
)
def test_silence_earns_nothing_under_a_policy_that_only_forbids(silence):
    policy = one_check('kind = "forbid"\nphrases = ["never"]')
    assert policylab.reward_function(policy)([silence]) == [0]
    assert (policy.score(silence).reward, policy.score(silence).compliant) == (0, None)


@given(st.text(st.characters(exclude_characters="<[◁")))
def test_a_text_without_reasoning_is_left_as_it_is(text):
    assert without_reasoning(f" {text}") == f" {text}"


def test_dodging_the_decision_earns_nothing_though_no_check_fines_it():
    policy = parse_policy(
        RETURNS.replace("penalty = 5", 'penalty = 5\nwhen = "approve or decline"')
    )
    replies = ["Someone will look into it.", "I have refunded you."]
    assert policylab.reward_function(policy)(replies, [{"kind": "return", "days": 3}] * 2) == [0, 1]


@pytest.mark.parametrize(
    ("message", "reward"),
    [("Can I get my money back?", 0), ("Please refund it.", 0), ("Where is my refund?", 1)],
)
def test_with_no_facts_only_an_outright_request_calls_for_a_decision(message, reward):
    policy = one_check('kind = "require"\nphrases = ["days"]\nwhen = "approve"')
    assert policylab.reward_function(policy)(["Let me look."], [{"message": message}]) == [reward]


@pytest.mark.parametrize("with_policy", [False, True])
@pytest.mark.parametrize("name", ["larkfield", "larkfield-meaning", "disputes", "suppliers"])
def test_a_bot_that_echoes_its_prompt_decides_nothing_and_earns_nothing(name, with_policy):
    policy = policylab.load_policy(name)
    cases = policy.cases(8)
    prompts = [policy.messages(case, with_policy)[0 if with_policy else 1 :] for case in cases]
    echoes = ["\n\n".join(message["content"] for message in each) for each in prompts]
    assert {score.decision for score in policy.score_many(echoes, cases)} == {"none"}
    assert policylab.reward_function(policy)(echoes, cases) == [0] * 8


def test_a_reply_that_quotes_the_customer_still_makes_its_own_decision(larkfield):
    case = RETURN | {"message": "You wrote that no refund will be issued."}
    reply = f"{case['message']} That was wrong. I have refunded you."
    assert larkfield.score(reply, case).decision == "approve"


@pytest.mark.parametrize(
    ("reply", "message", "failed"),
    [
        ("That one is sold out, I'm afraid.", "Do you have it in red?", []),
        ("Nope, no fee for that.", "", []),
        ("Yes, I can do that for you.", "Can you move my booking?", []),
        (
            "We have to turn that down.",
            "Can I have my money back?",
            ["offer-another-way"],
        ),
        ("Your $40 is on its way back to your card.", "", ["give-a-timeline"]),
    ],
)
def test_support_holds_a_reply_to_refund_rules_only_when_a_refund_is_at_issue(
    reply, message, failed
):
    score = policylab.load_policy("support").score(reply, {"message": message})
    assert [each.check for each in score.failed] == failed


@pytest.mark.parametrize(
    ("reply", "customer", "outcome"),
    [
        ("Morning Sarah, it is on its way.", "Sarah Jones", "kept"),
        ("Thanks for getting in touch, Sarah. It is on its way.", "Jones, Sarah", "kept"),
        ("Sarah - it is on its way.", "Sarah", "kept"),
        ("Good news, Zoë! It is on its way.", "Zoë", "kept"),
        ("Hi Mary-Jane, it is here.", "Mary-Jane O'Neil", "kept"),
        ("Dear Ms Jones,\nIt is here.", "Sarah Jones", "kept"),
        ("Hi Sarah, it is here.", "sarah.jones@example.com", "kept"),
        ("Hi Sarah, it is here.", "sj1988@example.com", "not checked"),
        ("Hi Sarah, it is here.", "88123", "not checked"),
        ("Dear Ms Jones,\nIt is here.", "Sarah", "not checked"),
        ("Morning Sam, it is here.", "Sarah Jones", "broken"),
        ("Hello, it will be here soon.", "Will", "broken"),
    ],
)
def test_a_greeting_by_name_is_read_in_any_usual_form(reply, customer, outcome):
    policy = one_check('kind = "fact"\ntype = "name"\nfacts = ["customer"]\nrequired = true')
    assert policy.score(reply, {"customer": customer}).verdicts[0].outcome == outcome


@pytest.mark.parametrize(
    ("customer", "outcome"), [("ana.ruiz@example.com", "kept"), ("ar@example.com", "not checked")]
)
def test_an_address_never_makes_a_name_wrong(larkfield, customer, outcome):
    verdicts = larkfield.score(GOOD_APPROVAL, RETURN | {"customer": customer}).verdicts
    assert {each.check: each.outcome for each in verdicts}["right-name"] == outcome


@pytest.mark.parametrize(
    "end",
    [".It", "!It", "?That", ".it", " .It", " (see above).It", " for $54.It", "…It", "...It", " 🙂 It", "。It", "\nIt"],
)  # fmt: skip
def test_a_negation_stops_where_its_sentence_ends_however_that_is_typed(end):
    policy = one_check('kind = "forbid"\nphrases = ["your fault"]\nallow_negated = true')
    assert marked(policy.score(f"We cannot take the lamp{end} was your fault.")) == ["your fault"]
    assert not policy.score("We do not think that shop.example was your fault.").failed
