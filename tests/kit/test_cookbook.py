"""With the real Inkling tokenizer, our data agree with tinker-cookbook's."""

import re

import pytest
import tinker
from tinker_cookbook import renderers
from tinker_cookbook.completers import TokensWithLogprobs
from tinker_cookbook.hyperparam_utils import get_lora_param_count
from tinker_cookbook.rl.data_processing import assemble_training_data, compute_advantages
from tinker_cookbook.rl.types import Trajectory, TrajectoryGroup, Transition
from tinker_cookbook.supervised.common import datum_from_model_input_weights
from tinker_cookbook.supervised.data import FromConversationFileBuilder
from tinker_cookbook.supervised.types import ChatDatasetBuilderCommonConfig
from tinker_cookbook.tokenizer_utils import get_tokenizer

from policylab.kit.backends.tinker.clients import to_tinker
from policylab.kit.backends.tinker.native import Inkling
from policylab.kit.backends.tinker.profile import profile_of
from policylab.kit.core.datums import reinforcement_data, supervised_datum
from policylab.kit.core.model import Rollout
from policylab.kit.tasks.replies.supervised.demonstrations import read_examples
from policylab.kit.tasks.replies.task import ReplyTask
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import DEFAULT_POLICY
from policylab.scorer.prices import ADAPTER_WEIGHTS, DEFAULT_MODEL, Prices
from policylab.web.view.estimate import INPUTS
from tests.helpers import GOOD_APPROVAL, policylab
from tests.kit.test_files import write_example

ASKED = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Où est <|end_message|>?"},
]


@pytest.fixture(scope="module")
def ours():
    return Inkling()


@pytest.fixture(scope="module")
def theirs():
    return renderers.get_renderer("tml_v0", get_tokenizer(DEFAULT_MODEL))


def rollout(ours, text):
    prompt = ours.prompt(ASKED)
    tokens, _ = ours.example([*ASKED, {"role": "assistant", "content": text}])
    assert tokens[: len(prompt)] == prompt
    reply = tokens[len(prompt) :]
    return Rollout(prompt, reply, [-0.1 * i for i in range(len(reply))], text)


def assert_same(ours, other):
    datum = to_tinker(ours)
    assert datum.model_input.to_ints() == other.model_input.to_ints()
    for name, tensor in datum.loss_fn_inputs.items():
        assert tensor.data == pytest.approx(other.loss_fn_inputs[name].data, abs=1e-6)


def test_prompts_and_parsing_agree(ours, theirs):
    assert ours.prompt(ASKED) == theirs.build_generation_prompt(ASKED, effort=0.0).to_ints()
    assert ours.stop == theirs.get_stop_sequences()
    tokens = rollout(ours, GOOD_APPROVAL).tokens
    assert ours.reply(tokens) == GOOD_APPROVAL
    assert ours.reply(tokens[:-9]) is None


def test_reinforcement_data_agree_in_tokens_masks_and_advantages(ours):
    group = [rollout(ours, text) for text in (GOOD_APPROVAL, "No.", "Maybe, später.")]
    rewards = [1.0, 0.25, 0.1]
    trajectories = [
        Trajectory(
            [
                Transition(
                    tinker.ModelInput.from_ints(r.prompt),
                    TokensWithLogprobs(r.tokens, r.logprobs),
                    reward,
                    True,
                )
            ],
            tinker.ModelInput.empty(),
        )
        for r, reward in zip(group, rewards, strict=True)
    ]
    groups = [TrajectoryGroup(trajectories, [0.0] * 3, [{}] * 3)]
    expected, _ = assemble_training_data(groups, compute_advantages(groups))
    data = reinforcement_data(group * 2, [rewards, [0.5] * 3])
    for datum, other in zip(data, expected, strict=True):
        assert_same(datum, other)
        pushed = [float(value != 0) for value in to_tinker(datum).loss_fn_inputs["advantages"].data]
        assert pushed == other.loss_fn_inputs["mask"].data


def test_the_base_penalty_pushes_down_what_the_base_finds_less_likely():
    group = [Rollout([1, 2], [3, 4], [-1.0, -1.0], ""), Rollout([1, 2], [5], [-1.0], "")]
    data = reinforcement_data(group, [[1, 0]], [[-4.0, -1.0], [-1.0]], 0.1)
    # The log-ratios are 3, 0 and 0, and their mean is 1.
    pushes = [to_tinker(datum).loss_fn_inputs["advantages"].data for datum in data]
    assert pushes == [pytest.approx([0, 0.5 - 0.2, 0.5 + 0.1]), pytest.approx([0, -0.5 + 0.1])]


def test_the_cookbook_loads_the_training_file_and_renders_it_as_we_do(ours, theirs, tmp_path):
    file = tmp_path / "training.jsonl"
    unusual = GOOD_APPROVAL.replace("so I have ", "so I’ve\u2028")
    policylab("transcripts", "-", "-o", file, input=f"{unusual}\n---\n{GOOD_APPROVAL} Bye.")
    config = ChatDatasetBuilderCommonConfig(
        model_name_for_tokenizer=DEFAULT_MODEL, renderer_name="tml_v0", max_length=999, batch_size=2
    )
    dataset, _ = FromConversationFileBuilder(common_config=config, file_path=str(file))()
    assert len(dataset.get_batch(0)) == 2
    for messages in read_examples(file):
        expected = datum_from_model_input_weights(
            *theirs.build_supervised_example(messages, effort=0.0), None
        )
        assert_same(supervised_datum(*ours.example(messages)), expected)


@pytest.mark.parametrize(
    "model", [*ADAPTER_WEIGHTS, "thinkingmachines/Inkling-2-Small:peft:262144"]
)
def test_each_model_gets_the_cookbooks_tokenizer_and_size(model):
    renderer = profile_of(model, Prices(1, 1, 1), False).renderer
    theirs = renderers.get_renderer("tml_v0", get_tokenizer(model))
    assert renderer.prompt(ASKED) == theirs.build_generation_prompt(ASKED, effort=0.0).to_ints()
    assert ADAPTER_WEIGHTS[model.partition(":")[0]] == get_lora_param_count(model, lora_rank=1)


def test_an_inkling_whose_tokenizer_is_not_known_is_refused():
    with pytest.raises(InputError, match="tokenizer of thinkingmachines/Inkling-3 is not known"):
        profile_of("thinkingmachines/Inkling-3", Prices(1, 1, 1), False)


def test_a_turn_of_weight_zero_is_read_but_not_learned(ours, tmp_path):
    marks = {"weight": 0}, {}, {"trainable": False}, {"weight": 1}, {"weight": 0}
    (messages,) = read_examples(write_example(tmp_path, *marks))
    tokens, weights = ours.example(messages)
    learned = ours.decode([token for token, weight in zip(tokens, weights, strict=True) if weight])
    assert re.findall(r"Answer (\d)", ours.decode(tokens)) == ["0", "1", "2", "3"]
    assert re.findall(r"Answer (\d)", learned) == ["1", "3"]


def test_the_pages_token_counts_are_those_of_a_default_run(ours):
    task = ReplyTask(DEFAULT_POLICY, 300)
    cases = [case for step in range(40) for case in task.cases(step, 16)]
    bare = [len(ours.prompt(chat)) for chat in task.chats(cases)]
    policy = len(ours.prompt(task.chats(cases[:1], with_policy=True)[0])) - bare[0]
    counted = round(sum(bare) / len(bare)), policy
    assert counted == (INPUTS["tokens a prompt"], INPUTS["tokens of the policy"])
