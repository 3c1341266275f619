import json
import math
import pickle
import subprocess
import sys

import pytest

import policylab
from policylab.scorer.file.loading import BUNDLED
from tests.helpers import GOOD_APPROVAL, RETURN, one_check
from tests.scorer import scripted


def test_a_row_has_the_prompt_of_tune_and_its_case_as_text(larkfield):
    rows = policylab.dataset(larkfield, 12, seed=3)
    assert [json.loads(row["case"]) for row in rows] == larkfield.cases(12, seed=3)
    for row in rows:
        assert row.keys() == {"prompt", "case"}
        assert row["prompt"] == larkfield.messages(json.loads(row["case"]))
        assert "eligible" not in str(row["prompt"])
    assert "10 or more days" in str(policylab.dataset(larkfield, 1, with_policy=True)[0]["prompt"])


@pytest.mark.parametrize("as_case", [json.dumps, dict])
@pytest.mark.parametrize("as_completion", [str, lambda it: [{"role": "assistant", "content": it}]])
def test_the_reward_is_the_policys_after_pickling_too(larkfield, as_completion, as_case):
    reward = pickle.loads(pickle.dumps(policylab.reward_function(larkfield)))
    replies = [GOOD_APPROVAL, GOOD_APPROVAL, GOOD_APPROVAL + " I promise.", ""]
    cases = [RETURN, RETURN | {"days_since_delivery": 31}, RETURN, RETURN]
    rewards = reward(
        prompts=None,
        completions=[*map(as_completion, replies)],
        case=[*map(as_case, cases)],
        step=1,
    )
    penalty = {check.id: check.penalty for check in larkfield.checks}
    lost = [math.exp(-penalty[check] / 4) for check in ("refund-decision", "no-promises")]
    assert rewards == pytest.approx([1, *lost, 0])
    assert reward.__name__ == "policy"


@pytest.mark.parametrize("name", sorted({p.stem for p in BUNDLED.glob("*.toml")} - {"support"}))
def test_every_row_of_a_bundled_policy_can_be_rewarded(name, monkeypatch):
    scripted.install(monkeypatch)
    policy = policylab.load_policy(name)
    cases = [row["case"] for row in policylab.dataset(policy, 24)]
    scores = [policy.score(GOOD_APPROVAL, json.loads(case)) for case in cases]
    dodged = [score.decision_checked and score.decision == "none" for score in scores]
    expected = [0 if dodges else s.reward for s, dodges in zip(scores, dodged, strict=True)]
    assert policylab.reward_function(policy)([GOOD_APPROVAL] * 24, cases) == expected


@pytest.mark.parametrize("reply", [GOOD_APPROVAL, "Hello."])
@pytest.mark.parametrize(
    ("name", "case", "lacks"),
    [
        ("larkfield", {"kind": "late", "days_lat": 12}, "days_late"),
        ("larkfield", {"kind": "late", "facts": {"days_late": None}}, "days_late"),
        ("larkfield", {"kind": "return", "days_since_delivery": 3}, "final_sale"),
        ("larkfield", {"customer": "Ana"}, "kind"),
        ("larkfield", None, "kind"),
        ("reminders", {}, "kind"),
        ("claims", {"kind": "cancellation", "eligible": True}, "excess"),
    ],
)
def test_a_case_without_a_fact_that_the_decision_needs_is_refused(name, case, lacks, reply):
    policy = policylab.load_policy(name)
    with pytest.raises(ValueError, match=rf'case\[1\] lacks "{lacks}"'):
        policylab.reward_function(policy)([reply] * 2, [*policy.cases(1), case])


def test_a_decision_of_a_policy_without_cases_names_what_it_needs():
    for body, lacks in (("", "eligible"), ('expect = "days < 30"', "days")):
        reward = policylab.reward_function(one_check(f'kind = "decision"\n{body}'))
        with pytest.raises(ValueError, match=f'lacks "{lacks}"'):
            reward(["I have refunded you."])
        assert reward(["I have refunded you."], [{"eligible": True, "days": 2}]) == [1]


def test_facts_that_the_decision_does_not_need_may_be_missing(larkfield):
    cases = [{"kind": "late", "days_late": 12}, {"eligible": True}]
    assert policylab.reward_function(larkfield)([GOOD_APPROVAL] * 2, cases) == [1, 1]
    wording = policylab.reward_function(one_check('kind = "forbid"\nphrases = ["never"]'))
    assert wording(completions=["Yes.", "Never."]) == [1, math.exp(-2 / 4)]


@pytest.mark.parametrize(
    ("case", "error"),
    [
        (["{"], r"case\[0\]: this is not valid JSON"),
        (["[1]"], r"case\[0\]: a case is a mapping"),
        ([{"days_late": "soon"}], r"case\[0\]: .*has to be a number"),
        ([RETURN] * 2, "1 replies, but 2 cases"),
        (RETURN, "one case for each"),
    ],
)
def test_a_bad_case_is_named(larkfield, case, error):
    with pytest.raises(ValueError, match=error):
        policylab.reward_function(larkfield)([GOOD_APPROVAL], case)


def test_another_language_is_no_way_around_the_rules():
    policy, reply = (
        policylab.load_policy("support"),
        "Le garantizo que su pedido llegará el viernes.",
    )
    assert policy.score(reply).unread
    assert policylab.reward_function(policy)([reply, "Thanks for writing to us."]) == [0, 1]


def test_the_library_needs_nothing_beyond_the_standard_library():
    script = (
        "import sys; before = set(sys.modules); from policylab import *\n"
        "policy = load_policy('larkfield'); (row,) = dataset(policy, 1)\n"
        "reward_function(policy)(['Hello.'], [row['case']])\n"
        "assert isinstance(policy, Policy) and isinstance(policy.score(''), Score)\n"
        "print(*{m.split('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "policylab\n"
