"""The local back end's fast paths, against plain Transformers and PEFT: a sequence at a time."""

from random import Random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from peft import PeftModel
from transformers import AutoModelForCausalLM

from policylab.kit.backends.chat_template import ChatTemplate
from policylab.kit.backends.local import decoding
from policylab.kit.backends.local.adapter import Adapter
from policylab.kit.backends.local.backend import Local
from policylab.kit.backends.local.learner import backward
from policylab.kit.backends.local.loading import load
from policylab.kit.backends.local.tree import Tree, in_trees
from policylab.kit.core.datums import Datum
from policylab.kit.core.sampling import ToWrite
from policylab.kit.core.stage import Stage
from tests.kit.tiny import END, OWN, TEMPLATE, write_tiny_model

pytestmark = pytest.mark.filterwarnings("ignore:Could not find a config")


@pytest.fixture(scope="module", params=OWN)
def both(request, tmp_path_factory):
    """Our network with an adapter that is far from nothing, and plain PEFT with its export."""
    folder = write_tiny_model(tmp_path_factory.mktemp(request.param), request.param)
    network = load(str(folder), "cpu").network
    assert network.branches == (request.param != "mistral")
    adapter = Adapter(network.model, 3)
    adapter.values.normal_(0, 0.05)
    adapter.export(folder / "adapter", {"base_model_name_or_path": str(folder)})
    plain = AutoModelForCausalLM.from_pretrained(folder, attn_implementation="eager")
    return (
        network,
        adapter,
        PeftModel.from_pretrained(plain, folder / "adapter", is_trainable=True).eval(),
    )


def plain_logprobs(model, prompt, tokens):
    logits = model(input_ids=torch.tensor([prompt + tokens])).logits[0, len(prompt) - 1 : -1]
    return logits.log_softmax(-1)[range(len(tokens)), tokens]


def some_data(sampled):
    """Groups under one system prompt, with replies that begin alike, are equal, or cut one another."""
    random, data = Random(0), []

    def words(count):
        return [random.randrange(2, 900) for _ in range(count)]

    system = words(20)
    for length in (1, 9, 30):
        prompt, opening = system + words(length), words(4)
        for tokens in (opening + words(40), [*opening, END], opening, opening, words(1)):
            weights = [random.choice([0, -1.5, 0.5, 3]) for _ in tokens]
            data.append(Datum(prompt, tokens, weights, [-7.0] * len(tokens) if sampled else None))
    return data


@pytest.mark.parametrize("nodes", [90, 1_000])
@pytest.mark.parametrize("sampled", [False, True])
def test_the_loss_and_its_gradient_are_those_of_a_plain_computation(
    both, sampled, nodes, monkeypatch
):
    (network, adapter, plain), data = both, some_data(sampled)
    monkeypatch.setattr("policylab.kit.backends.local.room.CPU_NODES", nodes)
    adapter.values.grad.zero_()
    with adapter.worn():
        loss = backward(network, data)

    plain.zero_grad()
    expected = 0
    for datum in data:
        logprobs = plain_logprobs(plain, datum.prompt, datum.tokens)
        gains = (logprobs - torch.tensor(datum.logprobs)).exp() if sampled else logprobs
        expected = expected - gains @ torch.tensor(datum.weights, dtype=torch.float32)
    expected.backward()
    gradient = torch.cat([each.grad.flatten() for each in plain.parameters() if each.requires_grad])
    assert loss == pytest.approx(expected.item(), rel=1e-5)
    assert (adapter.values.grad - gradient).norm() < 1e-5 * gradient.norm()


def written(network, adapter, requests):
    with adapter.worn(), torch.inference_mode():
        return {each.key: group for each, group in decoding.write(network, requests, [END], 0)}


def test_greedy_replies_are_those_of_plain_peft(both):
    network, adapter, plain = both
    prompts = [datum.prompt for datum in some_data(False)[::5]] + [[5, 6, 7]]
    found = written(network, adapter, [ToWrite(str(p), p, 2, 12, 0) for p in prompts])
    for prompt in prompts:
        tokens = plain.generate(
            input_ids=torch.tensor([prompt]), do_sample=False, max_new_tokens=12
        )
        assert [each[0] for each in found[str(prompt)]] == [tokens[0, len(prompt) :].tolist()] * 2


def test_each_sampled_reply_has_its_own_logprobs_as_rows_part_and_end(both):
    network, adapter, plain = both
    prompts = [datum.prompt for datum in some_data(False)[::5]]
    requests = [ToWrite(str(n), p, 6, 10 + 5 * n, 0.3 + 0.35 * n) for n, p in enumerate(prompts)]
    found = written(network, adapter, requests)
    for request in requests:
        for tokens, logprobs, ended in found[request.key]:
            expected = plain_logprobs(plain, request.prompt, tokens).tolist()
            assert logprobs == pytest.approx(expected, abs=1e-4)
            assert ended == (tokens[-1] == END) and END not in tokens[:-1]
            assert ended or len(tokens) == request.max_tokens
    assert len({tuple(tokens) for tokens, _, _ in found["2"]}) > 3
    alone = written(network, adapter, requests[1:2])["1"]
    assert [each[0] for each in alone] == [each[0] for each in found["1"]]


def test_tokens_are_drawn_as_often_as_they_are_likely(tiny, tmp_path):
    sampler = Local(tiny, Stage(tmp_path, "it")).sampler("base")
    (chance,) = sampler.logprobs([Datum([5, 6], [END], [])])[0]
    ended = [each.text is not None for each in sampler.sample([[5, 6]], 4_000, 1)]
    expected = 4_000 * torch.e**chance
    assert expected > 40 and sum(ended) == pytest.approx(expected, abs=4 * expected**0.5)


@given(
    st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=6), min_size=1), st.integers(1, 12)
)
def test_a_tree_has_each_beginning_once_and_a_node_sees_only_its_own_past(sequences, most):
    tree = Tree(sequences)
    assert len(tree.tokens) == len({tuple(s[: n + 1]) for s in sequences for n in range(len(s))})
    for sequence, path in zip(sequences, tree.paths, strict=True):
        assert [tree.tokens[node] for node in path] == sequence
        assert [tree.positions[node] for node in path] == list(range(len(path)))
        assert [node for node in range(path[-1] + 1) if tree.ends[node] > path[-1]] == path
    trees = in_trees(sequences, most)
    assert sorted(index for each in trees for index in each) == list(range(len(sequences)))
    assert all(len(Tree([sequences[i] for i in t]).tokens) <= most for t in trees if t[1:])


@given(st.lists(st.integers(0, 3), max_size=8))
def test_each_row_has_as_many_rows_after_it_as_it_parted_into(children):
    parents = decoding._close_ranks(children)
    assert [parents.count(row) for row in range(len(children))] == children


def test_the_end_of_a_turn_has_a_loss_and_an_unweighted_turn_has_none(tiny):
    renderer = tiny.model.renderer
    turns = [("user", "Hi"), ("assistant", "One"), ("user", "And?"), ("assistant", "Two")]
    messages = [{"role": role, "content": text} for role, text in turns]

    def learned():
        tokens, weights = renderer.example(messages)
        return renderer.decode([token for token, w in zip(tokens, weights, strict=True) if w])

    assert learned() == "One<|end|>Two<|end|>"
    messages[1]["weight"] = 0
    assert learned() == "Two<|end|>"


def test_a_template_with_no_system_turn_gets_its_words_in_the_users(tmp_path):
    refusal = "{% if messages[0].role == 'system' %}{{ raise_exception('No system') }}{% endif %}"
    renderer = ChatTemplate(str(write_tiny_model(tmp_path, template=refusal + TEMPLATE)))
    told = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
    assert renderer.prompt(told) == renderer.prompt(
        [{"role": "user", "content": "Be brief.\n\nHi"}]
    )


def test_a_fenced_block_is_a_call_and_its_output_the_users_next_turn(tiny):
    renderer = tiny.model.renderer
    turn = renderer.turn("shell", {"command": "ls\npwd"})
    assert renderer.calls(turn) == [("shell", {"command": "ls\npwd"})]
    assert renderer.calls(renderer.turn("shell", "Done.")) == []
    after = renderer.decode(turn + renderer.results("shell", ["a.txt"]))
    assert after.endswith("```<|end|>\n<|start|>user\na.txt<|end|>\n<|start|>assistant\n")
