"""The reward of the reply task, and the recipe that a run's folder keeps."""

import json

import pytest

from policylab.kit.core.model import Model
from policylab.kit.core.sampling import Answers, TokenSampler
from policylab.kit.tasks.replies.recipe import keep_recipe, recipe_of
from policylab.kit.tasks.replies.task import ReplyTask
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import DEFAULT_POLICY
from tests.helpers import RETURNS

REVIEW = '[[check]]\nid = "warm"\nkind = "review"\npenalty = 4\nsays = "Be warm."\n'


class Letters:
    def prompt(self, messages):
        return list(json.dumps(messages).encode())

    def reply(self, tokens):
        return bytes(tokens).decode()


class Saying(TokenSampler):
    def __init__(self, folder, *texts):
        super().__init__("", Model("m", Letters(), 1, 9_999), Answers(folder / "answers.jsonl"))
        self.texts = texts

    def write(self, requests):
        return ((each, [(list(t.encode()), [], True) for t in self.texts]) for each in requests)

    def read(self, requests):
        raise NotImplementedError


def rewards(folder, policy, *texts, judge=None):
    (folder / "p.toml").write_text(policy)
    task = ReplyTask(folder / "p.toml")
    task.judge, case = judge, task.policy.facts.read_case({"days": 3})
    return task.attempt(Saying(folder, *texts), [case], len(texts))


def test_only_a_reply_that_decides_is_paid_under_a_drafted_decision(tmp_path):
    policy, good = (
        RETURNS.replace("penalty", 'when = "approve or decline"\npenalty'),
        "Refund approved.",
    )
    call = '<tool_call>{"name": "refund", "arguments": {}}</tool_call>'
    texts = "", " \n", f"<think>{good}", "Thanks for writing.", call, f"<think>No.</think>{good}"
    assert [each.reward for each in rewards(tmp_path, policy, *texts)] == [0, 0, 0, 0, 0, 1]


def test_an_undecided_rule_is_no_breach_and_still_costs_its_penalty(tmp_path):
    texts = ["Your refund is approved."] * 3
    attempts = rewards(tmp_path, RETURNS + REVIEW, *texts, judge=lambda _: [True, False, None])
    assert [each.score.compliant for each in attempts] == [True, False, None]
    assert [each.reward for each in attempts] == pytest.approx([1, 0.3679, 0.3679], abs=1e-4)


def test_a_new_run_has_the_prompt_of_policy_messages_once_it_has_begun_too(tmp_path):
    keep_recipe(tmp_path)
    (tmp_path / "train").mkdir()
    (tmp_path / "train/steps.jsonl").touch()
    task = ReplyTask(DEFAULT_POLICY, recipe=recipe_of(tmp_path))
    for case in task.cases(0, 8):
        assert task.chat(case) == task.policy.messages(case)
        assert task.chat(case, with_policy=True) == task.policy.messages(case, with_policy=True)


def test_a_recipe_with_an_unknown_prompt_is_refused(tmp_path):
    (tmp_path / "recipe.jsonl").write_text('{"format": 1, "prompt": "sideways"}\n')
    with pytest.raises(InputError, match=r"recipe\.jsonl is damaged: .*prompt"):
        recipe_of(tmp_path)


def test_cases_for_a_service_are_masked_and_stay_on_their_side_of_the_split(tmp_path):
    rows = [
        {"days_late": days, "amount": 9, "customer": "Priya Raman", "message": "I am p@example.org"}
        for days in range(40)
    ]
    (file := tmp_path / "cases.json").write_text(json.dumps(rows))
    task = ReplyTask(DEFAULT_POLICY, cases=file)
    before = [(each.facts["days_late"], each.eligible) for each in task.pool.fresh(False, 40, 0)]
    task.pool.mask()
    fresh = task.pool.fresh(False, 40, 0)
    assert [(each.facts["days_late"], each.eligible) for each in fresh] == before
    sent = str(task.chats([*fresh, *task.cases(0, 40)]))
    assert ("Priya" in sent, "example.org" in sent) == (False, False)
    score = task.policy.score("Hi [name], I have refunded your $9.", fresh[0])
    assert "right-name" not in [*score.unchecked, *(each.check for each in score.failed)]
