"""The local back end's fast paths, against plain Transformers and PEFT: a sequence at a time."""

import os
from random import Random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from peft import PeftModel
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText

from policylab.kit.backends.chat_template import ChatTemplate
from policylab.kit.backends.local import decoding
from policylab.kit.backends.local.adapter import Adapter
from policylab.kit.backends.local.attention import Tree, in_trees
from policylab.kit.backends.local.backend import Local, backward, read_state
from policylab.kit.backends.local.loading import load
from policylab.kit.backends.local.network import Network
from policylab.kit.backends.local.room import Room
from policylab.kit.core.datums import Datum
from policylab.kit.core.sampling import ToWrite
from policylab.kit.core.stage import Stage
from policylab.kit.evaluation.report.figures import Report
from policylab.kit.tasks.replies.task import ReplyTask
from policylab.kit.tune.report import model_card
from policylab.scorer.file.loading import DEFAULT_POLICY
from tests.kit.tiny import END, OWN, TEMPLATE, write_multimodal_model, write_tiny_model

pytestmark = pytest.mark.filterwarnings("ignore:Could not find a config")


@pytest.fixture(scope="module", params=OWN)
def both(request, tmp_path_factory):
    """Our network with an adapter that is far from nothing, and plain PEFT with its export."""
    folder = write_tiny_model(tmp_path_factory.mktemp(request.param), request.param)
    network = load(str(folder), "cpu").network
    assert network.branches == (request.param not in ("mistral", "lfm2"))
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


@pytest.fixture(scope="module", params=["qwen3_5", "gemma3"])
def multimodal(request, tmp_path_factory):
    return write_multimodal_model(tmp_path_factory.mktemp(request.param), request.param)


def exported(model, folder, **how):
    adapter = Adapter(model, 2, **how)
    adapter.values.normal_(0, 0.05)
    adapter.export(folder, {})
    with adapter.worn(), torch.no_grad():
        return adapter, plain_logprobs(model, [5, 6], [7, 8, 9]).tolist()


@pytest.mark.filterwarnings("error:.*missing adapter keys")
def test_a_multimodal_models_adapter_fits_the_checkpoints_own_class_and_spares_its_tower(
    multimodal, tmp_path
):
    network = (loaded := load(str(multimodal), "cpu")).network
    report = Report(model="it", policy="", seed=0, arms={})
    card = model_card(ReplyTask(DEFAULT_POLICY), report, loaded.loader)
    assert "import AutoModelForImageTextToText," in card and "AutoModelForCausalLM" not in card
    adapter, expected = exported(network.model, tmp_path)
    assert all(
        "language_model." in name for name in load_file(tmp_path / "adapter_model.safetensors")
    )
    own = PeftModel.from_pretrained(
        AutoModelForImageTextToText.from_pretrained(multimodal), tmp_path
    )
    for model in (own, load(str(multimodal), "cpu", adapter=tmp_path).network.model):
        assert plain_logprobs(model, [5, 6], [7, 8, 9]).tolist() == pytest.approx(
            expected, abs=1e-4
        )
    ((tokens, logprobs, _),) = written(network, adapter, [ToWrite("it", [5, 6], 1, 5, 1)])["it"]
    assert logprobs == pytest.approx(plain_logprobs(own, [5, 6], tokens).tolist(), abs=1e-4)


def test_a_multimodal_models_adapter_and_state_of_the_first_release_still_load(
    multimodal, tmp_path
):
    """It adapted every linear layer of whatever AutoModelForCausalLM gave."""
    earlier = AutoModelForCausalLM.from_pretrained(multimodal).eval()
    adapter, expected = exported(earlier, tmp_path, towers=True)
    model = load(str(multimodal), "cpu", adapter=tmp_path).network.model
    assert plain_logprobs(model, [5, 6], [7, 8, 9]).tolist() == pytest.approx(expected, abs=1e-4)
    state = {"format": torch.tensor(1), "rank": torch.tensor(2), "values": adapter.values}
    save_file(state, tmp_path / "state")
    network = load(str(multimodal), "cpu").network
    with read_state(network, tmp_path / "state")[0].worn():
        found = plain_logprobs(network.model, [5, 6], [7, 8, 9]).tolist()
    assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(("architecture", "branches"), [("llama", True), ("lfm2", False)])
def test_a_convolution_reads_no_tree_in_any_precision_even_if_the_config_hides_it(
    tmp_path, architecture, branches, dtype, monkeypatch
):
    folder = write_tiny_model(tmp_path, architecture, initializer_range=0.02)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)
    assert Network(model).branches == branches
    hidden = AutoConfig.from_pretrained(folder)
    vars(hidden)["layer_types"] = None
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)
    monkeypatch.setattr(model.config, "get_text_config", lambda **_: hidden, raising=False)
    assert Network(model).branches == branches


def test_wide_heads_leave_room_for_fewer_replies(monkeypatch):
    monkeypatch.setattr("policylab.kit.backends.local.room.free_memory", lambda device: 2e9)
    sizes = {"hidden_size": 1_024, "num_hidden_layers": 28, "num_attention_heads": 16}
    config = AutoConfig.for_model("qwen3", **sizes, num_key_value_heads=8, head_dim=128)
    a_reply = 500 * 28 * 2 * 8 * 128 * 4  # Tokens, layers, keys and values, heads, width, bytes.
    assert Room(config, torch.device("cpu"), torch.float32).replies(500) == 1e9 // a_reply


@pytest.mark.parametrize(("asked", "fetched"), [({}, False), ({"USE_HUB_KERNELS": "YES"}, True)])
def test_no_kernel_is_fetched_from_the_hub_unasked(tiny_folder, monkeypatch, asked, fetched):
    from transformers.integrations.hub_kernels import _kernels_enabled

    others = {name: value for name, value in os.environ.items() if name != "USE_HUB_KERNELS"}
    monkeypatch.setattr(os, "environ", others | asked)
    load(str(tiny_folder), "cpu")
    assert _kernels_enabled() == fetched
