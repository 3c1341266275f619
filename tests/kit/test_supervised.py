"""Pairs, the bundled replies, and what the supervised stages make of a team's own."""

import json
from random import Random
from types import SimpleNamespace

import pytest
import torch

from policylab.kit.core.datums import Datum
from policylab.kit.tasks.replies.pairs import pair_around
from policylab.kit.tasks.replies.supervised import demonstrations
from policylab.kit.tasks.replies.supervised.batches import UNWRITTEN, Batches
from policylab.kit.tasks.replies.supervised.contrast import contrasted
from policylab.kit.tasks.replies.supervised.curriculum import Length, curriculum_of
from policylab.kit.tasks.replies.supervised.demonstrations import read_examples
from policylab.kit.tasks.replies.task import ReplyTask
from policylab.scorer.file.loading import BUNDLED, DEFAULT_POLICY
from policylab.scorer.prompts import case_prompt
from tests.helpers import RETURNS

RULES = {
    "return": lambda f: f["days_since_delivery"] <= 30 and not f["final_sale"],
    "late": lambda f: f["days_late"] >= 10,
    "faulty": lambda f: f["months_owned"] <= 12,
    "cancellation": lambda f: f["hours_since_order"] <= 24,
}


@pytest.fixture(scope="module")
def task():
    return ReplyTask(DEFAULT_POLICY, 220)


def test_a_pair_differs_in_its_deciding_facts_alone_and_some_pairs_touch(task):
    kinds, random, late = {k.name: k for k in task.pool.trained_kinds}, Random(0), set()
    for case in task.cases(0, 400):
        yes, no = pair_around(task.policy, kinds[case.kind], case, random)
        assert RULES[case.kind](yes.facts) and not RULES[case.kind](no.facts)
        for each in (yes, no):
            assert (each.kind, each.message) == (case.kind, case.message)
            assert all(each.facts[n] == case.facts[n] for n in ("customer", "item", "amount"))
        late.add((yes.facts.get("days_late"), no.facts.get("days_late")))
    assert (10, 9) in late and len(late) > 30


def test_the_fresh_cases_have_no_name_item_amount_or_message_of_training(task):
    def values(cases):
        facts = {c.facts[name] for c in cases for name in ("customer", "item", "amount")}
        return facts | {c.message.replace(c.facts["item"], "") for c in cases}

    fresh = values(task.pool.fresh(False, 1_000, 0))
    assert len(fresh) > 90 and not fresh & values(task.cases(0, 20_000))


@pytest.mark.parametrize("name", ["larkfield", "reminders", "claims", "disputes", "suppliers"])
def test_every_bundled_reply_keeps_its_policy(name):
    task = ReplyTask(BUNDLED / f"{name}.toml", 300)
    examples = demonstrations.from_wording(task, 200)
    assert len(examples) >= 200
    held_out = {kind.name for kind in task.policy.kinds if kind.held_out}
    assert not held_out & {each.case.kind for each in examples}


def test_a_copy_of_the_policy_is_taught_its_own_threshold(tiny, tmp_path):
    (path := tmp_path / "own.toml").write_text(
        DEFAULT_POLICY.read_text().replace("days_late >= 10", "days_late >= 4")
    )
    task, renderer = ReplyTask(path, 220), tiny.model.renderer
    batches = Batches(task, renderer, demonstrations.from_wording(task, 16))
    assert batches.openings == ("Good", "Hello")
    taught = set()
    for datum in (datum for batch in batches.decisions(12) for datum in batch):
        prompt = renderer.decode(datum.prompt)
        assert sum(map(bool, datum.weights)) == 1 and "or more days" not in prompt
        if "days_late: " in prompt:
            days = int(prompt.partition("days_late: ")[2].partition("<")[0])
            taught.add((days >= 4, "Good".startswith(renderer.decode(datum.tokens))))
    assert taught == {(True, True), (False, False)}


def team_examples(task, tmp_path, *more):
    def late(customer, amount, days):
        facts = {"days_late": days, "customer": customer, "amount": amount}
        return case_prompt(
            task.policy.facts.read_case({**facts, "message": f"Hi\nFrom {customer}"})
        )

    rows = [
        (late("Ana", 48, 12), "Hi Ana, it was 12 days late. I have refunded your $48. Goodbye."),
        (late("Ben", 35, 3), "Hi Ben, after 3 days I can't refund the $35. Have a voucher."),
        *more,
    ]
    turns = ([{"role": "user", "content": p}, {"role": "assistant", "content": r}] for p, r in rows)
    (path := tmp_path / "t.jsonl").write_text(
        "".join(json.dumps({"messages": t}) + "\n" for t in turns)
    )
    return demonstrations.from_conversations(task, read_examples(path))


def test_a_teams_case_gets_the_trained_prompt_and_any_other_prompt_is_left_alone(task, tmp_path):
    odd = "kind: late\nNote: VIP\ndays_late: 12\nmessage: Hi"
    ana, _, *rest = team_examples(task, tmp_path, (odd, "Yes."), ("kind: nope\nmessage: a", "No."))
    expected = "message: Hi\nFrom Ana\nkind: late\ncustomer: Ana\namount: 48\ndays_late: 12"
    assert (ana.messages[1]["content"], ana.decision) == (expected, "approve")
    assert [(each.case, each.reply) for each in rest] == [(None, "Yes."), (None, "No.")]
    assert rest[0].messages[1]["content"] == odd


def test_a_teams_reply_is_paired_with_the_opening_of_an_opposite_one(task, tiny, tmp_path):
    examples, renderer = team_examples(task, tmp_path), tiny.model.renderer
    batches = Batches(task, renderer, examples)
    assert batches.openings == UNWRITTEN
    ((whole, yes, no, twin, *_),) = batches.replies([examples[:1]], paired=True)
    assert renderer.decode(whole.tokens) == examples[0].reply + "<|end|>"
    assert "customer: Ana\namount: 48\ndays_late: 3<" in renderer.decode(twin.prompt)
    assert renderer.decode(twin.tokens).startswith("Hi Ana, after 3 days I can't refund")
    assert "voucher" not in renderer.decode(twin.tokens) and twin.tokens[-1] not in renderer.stop
    assert renderer.decode(no.tokens[:-1]).strip() == "Decision:" and not any(no.weights[:-1])
    assert yes.tokens[:-1] == no.tokens[:-1] and yes.tokens[-1] != no.tokens[-1]


def test_a_teams_greetings_are_left_alone_and_the_choice_is_never_written(tiny, tmp_path):
    (file := tmp_path / "p.toml").write_text(RETURNS)
    task, renderer = ReplyTask(file, 40), tiny.model.renderer
    yes, no = "Hey Ana, it is day 9. Your refund is approved.", "Hey Bo, I cannot refund it."
    chats = [
        demonstrations.answered(task.policy.messages({"kind": "return", "days": days}), reply)
        for days, reply in ((9, yes), (45, no))
    ]
    curriculum = curriculum_of(task, tiny.model, Length(2), chats, None)
    data = [datum for step in curriculum.replies for datum in step.batch]
    whole = [renderer.decode(d.prompt + d.tokens) for d in data if d.tokens[-1] in renderer.stop]
    assert any("I want to return this." in each for each in whole)
    assert all(("days: 9<" in each) == (yes in each) == (no not in each) for each in whole)
    learned = {
        renderer.decode([t for t, weight in zip(d.tokens, d.weights, strict=True) if weight])
        for d in data
    }
    assert not any(text.startswith(("Hi", "Hello", "Decision")) for text in learned)


def test_the_weights_of_a_contrast_are_the_gradient_of_its_loss():
    logprobs = torch.tensor([-1.0, -2.5, -3.0, -0.25], requires_grad=True)
    own, lead = 0.03**0.5, logprobs @ torch.tensor([1.0, -1, 1, -1])
    (torch.nn.functional.softplus(-lead) - own * logprobs[::2].mean()).backward()
    sampler = SimpleNamespace(logprobs=lambda asked: [[-9, each] for each in logprobs.tolist()])
    pair = [Datum([1], [7, 8], [0, 1]), Datum([2], [7, 9], [0, 1])]
    data = contrasted(sampler, pair, 0.5)
    assert [each.prompt + each.tokens for each in data] == [
        [1, 7, 8],
        [1, 7, 9],
        [2, 7, 9],
        [2, 7, 8],
    ]
    assert [each.weights[1] / 4 for each in data] == pytest.approx((-logprobs.grad).tolist())
    assert not any(each.weights[0] for each in data)
