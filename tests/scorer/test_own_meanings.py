"""`[[meaning]]`, `if_customer` and `if_agent`, with a reader that goes by keywords."""

import json
import pickle

import pytest

from policylab.reports.coverage import command_notes
from policylab.scorer.cases import Case
from policylab.scorer.conversation import AGENT, CUSTOMER, Conversation, Turn
from policylab.scorer.errors import InputError
from policylab.scorer.file.lint import lint
from policylab.scorer.file.plain_words import check_in_words
from policylab.scorer.scoring import Scoring
from policylab.scorer.tally import Tally
from tests.helpers import marked, one_check
from tests.scorer import scripted

TALK = ["Hello.", "Hi.", "Get me your boss.", "No.", "Well?", "I will pass this up."]


@pytest.fixture(autouse=True)
def reader(monkeypatch):
    scripted.install(monkeypatch)


def meaning(name="salary", does=15, does_not=15, more=""):
    lists = [f"pays {n}k" for n in range(does)], [f"Ask us {n}." for n in range(does_not)]
    keys = f"does = {json.dumps(lists[0])}\ndoes_not = {json.dumps(lists[1])}\n{more}"
    return f'[[meaning]]\nid = "{name}"\nmeans = "quotes a salary"\n{keys}'


def outcomes(policy, talk=TALK):
    turns = [Turn(AGENT if at % 2 else CUSTOMER, text) for at, text in enumerate(talk)]
    scores = Scoring(policy, [(Conversation(turns), Case(None, {}))]).finish()
    return [score.verdicts[0].outcome for score in scores]


@pytest.mark.parametrize("name", ["salary", "promise"])
def test_a_meaning_of_ones_own_is_checked_as_a_ready_one_is_and_takes_its_place(name):
    policy = one_check(f'kind = "forbid"\nmeanings = ["{name}"]', meaning(name))
    policy = pickle.loads(pickle.dumps(policy))
    assert marked(policy.score("Hello. It pays 9k. It comes for certain.")) == ["It pays 9k."]
    assert check_in_words(policy.checks[0]) == "Flags a reply that quotes a salary."
    assert lint(policy) == []


@pytest.mark.parametrize(
    ("table", "problem"),
    [(meaning(does=4), "Add 11 more under `does`."), (meaning("poor"), "too poor")],
)
def test_a_meaning_that_cannot_be_trusted_is_not_checked_and_says_what_to_add(table, problem):
    name = table.split('"')[1]
    policy = one_check(f'kind = "forbid"\nmeanings = ["{name}"]\nfails = ["It pays 1k."]', table)
    score = policy.score("It pays 1k.")
    assert (score.compliant, score.verdicts[0].needs) == (None, (name,))
    assert "`policylab policy check` says what to add" in command_notes(Tally(policy, [score]))[0]
    (finding,) = lint(policy)
    assert problem in finding.problem


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('kind = "require"\nmeanings = ["escalation"]', ["does not apply", "broken", "does not apply"]),
        ('kind = "require"\nmeanings = ["escalation"]\nscope = "conversation"', ["does not apply", "kept", "kept"]),
        ('kind = "forbid"\nphrases = ["hi", "pass"]', ["does not apply", "kept", "broken"]),
    ],
)  # fmt: skip
def test_a_check_waits_for_the_customers_act(body, expected):
    assert outcomes(one_check(f'{body}\nif_customer = ["asks-for-a-manager"]')) == expected


@pytest.mark.parametrize("message", ["", "Merci."])
def test_with_no_message_that_can_be_read_nobody_can_tell_whether_it_applies(message):
    policy = one_check('kind = "forbid"\nphrases = ["no"]\nif_customer = ["asks-for-a-manager"]')
    (verdict,) = policy.score("No.", {"message": message}).verdicts
    assert (verdict.outcome, verdict.needs) == ("not checked", ("message",))
    assert policy.score("No.", {"message": "Get me your boss."}).compliant is False


def test_a_check_waits_for_another_act_of_the_agents():
    policy = one_check('kind = "require"\nphrases = ["VAT"]\nif_agent = ["quoting-a-price"]')
    talk = ["?", "Hello.", "?", "It costs $9.", "?", "It costs $9 with VAT."]
    assert outcomes(policy, talk) == ["does not apply", "broken", "kept"]


@pytest.mark.parametrize(
    ("body", "table", "message"),
    [
        ('meanings = ["salry"]', meaning(), 'Did you mean "salary"'),
        ('meanings = ["is-upset"]', "", 'the customer does. Name it under "if_customer"'),
        ('phrases = ["a"]\nif_customer = ["salary"]', meaning(), 'change its "speaker"'),
        ('phrases = ["a"]', meaning() * 2, "used twice"),
        ('phrases = ["a"]', meaning(more='speaker = "bot"'), 'unknown speaker "bot"'),
        ('phrases = ["a"]', meaning().replace("Ask us 3.", "pays 3k"), 'under "does" too'),
        ('phrases = ["a"]', meaning(does=1_001), "1,000 sentences at most"),
    ],
)
def test_a_faulty_meaning_is_named(body, table, message):
    with pytest.raises(InputError, match=message):
        one_check(f'kind = "forbid"\n{body}', table)
