import pickle
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

import policylab
from policylab.scorer.checks import Rule
from policylab.scorer.checks.base import Fault
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import BUNDLED, parse_policy
from policylab.scorer.kinds import KINDS
from policylab.scorer.language.patterns import stopping_slow_patterns
from tests.helpers import GOOD_APPROVAL, RETURN, marked, one_check
from tests.scorer import scripted


@pytest.mark.parametrize("name", sorted(path.stem for path in BUNDLED.glob("*.toml")))
def test_a_bundled_policy_loads_by_name_and_survives_pickling(name, monkeypatch):
    scripted.install(monkeypatch)
    policy = policylab.load_policy(name)
    replies = [GOOD_APPROVAL, "We can't pay this claim. Sorry, sorry."]
    before = policy.score_many(replies)
    assert pickle.loads(pickle.dumps(policy)).score_many(replies) == before


def test_a_file_comes_before_a_bundled_name_and_a_wrong_name_gets_a_hint(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "claims").write_text('format = 1\nname = "Mine"')
    assert policylab.load_policy("claims").name == "Mine"
    with pytest.raises(InputError, match='Did you mean "larkfield"'):
        policylab.load_policy("larkfeild")


def test_the_scorer_imports_only_the_standard_library():
    script = (
        "import sys; before = set(sys.modules); import policylab\n"
        "policylab.load_policy('support').begin(['Hello.'])\n"
        "print(*(m for m in set(sys.modules) - before if m.split('.')[0] not in sys.stdlib_module_names))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {n for n in loaded if not n.startswith("policylab.scorer")} == {
        "policylab",
        "policylab.meaning",
    }


@pytest.mark.parametrize(
    "content", [GOOD_APPROVAL, [{"type": "text", "text": GOOD_APPROVAL}, {"type": "image"}]]
)
def test_chat_messages_are_scored_by_the_assistants_last(larkfield, content):
    messages = [{"role": "user", "content": "I promise"}, {"role": "assistant", "content": content}]
    assert larkfield.score(messages, RETURN) == larkfield.score(GOOD_APPROVAL, RETURN)


@pytest.mark.parametrize("reply", [None, 3, b"Hi", [], ["Hi"], [{"role": "user", "content": "Hi"}]])
def test_anything_else_is_no_reply(larkfield, reply):
    with pytest.raises(InputError, match="a reply is a text"):
        larkfield.score(reply)


@pytest.mark.parametrize(("replies", "cases"), [(["a", "b"], [{}]), ("ab", None), (["a"], RETURN)])
def test_replies_and_cases_have_to_be_lists_of_one_length(larkfield, replies, cases):
    with pytest.raises(InputError, match="replies"):
        larkfield.score_many(replies, cases)


@pytest.mark.parametrize("facts", [{"days_lat": 2}, {"facts": {"Day late": 2}}])
def test_a_near_miss_for_a_missing_fact_is_warned_of(larkfield, facts):
    with pytest.warns(UserWarning, match='Did you mean "days_late"') as caught:
        score = larkfield.score(GOOD_APPROVAL, {"kind": "late", **facts})
    assert caught[0].filename == __file__
    assert (score.compliant, score.complete) == (None, False)


def test_other_unknown_keys_pass_in_silence(larkfield):
    with warnings.catch_warnings(action="error"):
        assert larkfield.score(GOOD_APPROVAL, RETURN | {"ticket": 7, "amounts": 2}).complete


def test_a_rule_for_a_judge_does_not_make_a_score_incomplete():
    score = one_check('kind = "review"').score("Hello.")
    assert (score.unchecked, score.complete) == (["it"], True)


def test_a_rulebook_in_prose_is_pointed_to_an_example():
    with pytest.raises(InputError, match=r"line 1.*policylab policy show"):
        parse_policy("Be kind to customers.\nNever promise a date.")
    with pytest.raises(InputError, match=r"not valid TOML[^`]*$"):
        parse_policy("format = 1\nname = oops")


def test_the_guard_against_slow_patterns_lets_another_thread_score(larkfield):
    def score():
        with stopping_slow_patterns():
            return larkfield.score(GOOD_APPROVAL).decision

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(score).result() == "approve"


def test_a_new_kind_of_check_is_one_class(monkeypatch):
    class Calm(Rule):
        kind = "calm"

        def run(self, turns, case):
            places = [(i, turn.text.original.find("!")) for i, turn in enumerate(turns)]
            return {i: Fault([(at, at + 1)]) for i, at in places if at >= 0}

    monkeypatch.setitem(KINDS, "calm", Calm)
    assert marked(one_check('kind = "calm"').score("Hello!")) == ["!"]
