"""With the real Inkling tokenizer, an episode of several turns agrees with tinker-cookbook's."""

import json

import pytest
import tinker
from tinker_cookbook import renderers
from tinker_cookbook.completers import TokensWithLogprobs
from tinker_cookbook.rl.data_processing import assemble_training_data, compute_advantages
from tinker_cookbook.rl.types import Trajectory, TrajectoryGroup, Transition
from tinker_cookbook.supervised.common import datum_from_model_input_weights
from tinker_cookbook.tokenizer_utils import get_tokenizer

from policylab.kit.backends.tinker.clients import to_tinker
from policylab.kit.backends.tinker.native import Inkling
from policylab.kit.core.datums import imitation_datum, reinforcement_data
from policylab.kit.core.model import Rollout
from policylab.kit.tasks.terminal.episode import SNAPSHOT, SYSTEM, Episode
from policylab.kit.tasks.terminal.machine.shell import TOOL, Result
from policylab.scorer.prices import DEFAULT_MODEL
from tests.kit.test_cookbook import assert_same

ACTIONS = [
    {"command": "ls 'é f'", "interactive": True},
    {"command": "cat <|end_message|>"},
    "Done.",
]


class Echo:
    def run(self, call, seconds=0):
        return Result(0, "host" if call == SNAPSHOT else f"{call.command}?")


@pytest.fixture(scope="module")
def theirs():
    return renderers.get_renderer("tml_v0", get_tokenizer(DEFAULT_MODEL))


def conversation(theirs, actions):
    """The cookbook's messages before each turn, and at the end."""
    messages = theirs.create_conversation_prefix_with_tools(
        [TOOL], SYSTEM.format(shell="zsh", snapshot="host")
    )
    messages.append({"role": "user", "content": "Tidy up."})
    for action in actions:
        yield list(messages)
        if isinstance(action, str):
            messages.append({"role": "assistant", "content": action})
        else:
            function = renderers.ToolCall.FunctionBody(name="shell", arguments=json.dumps(action))
            messages.append(
                {
                    "role": "assistant",
                    "content": "",
                    "tool_calls": [renderers.ToolCall(function=function)],
                }
            )
            messages.append(
                {"role": "tool", "name": "shell", "content": f"{action['command']}?\n[exit 0]"}
            )
    yield messages


def ours(actions):
    dialogue, turns = Inkling(), []
    episode = Episode(dialogue, Echo(), "Tidy up.", "zsh")
    for tokens in (dialogue.turn("shell", action) for action in actions):
        logprobs = [-0.01 * (1 + i) for i in range(len(tokens))]
        turns.append(Rollout(episode.prompt, tokens, logprobs, dialogue.reply(tokens)))
        episode.take(turns[-1])
    return episode.rollout, turns


def test_the_teachers_own_tokens_alone_carry_the_loss(theirs):
    *_, messages = conversation(theirs, ACTIONS)
    every_turn = renderers.TrainOnWhat.ALL_ASSISTANT_MESSAGES
    rendered = theirs.build_supervised_example(messages, train_on_what=every_turn, effort=0.0)
    rollout, turns = ours(ACTIONS)
    datum = imitation_datum(rollout)
    assert_same(datum, datum_from_model_input_weights(*rendered, None))
    assert sum(to_tinker(datum).loss_fn_inputs["weights"].data) == sum(
        len(turn.tokens) for turn in turns
    )


def test_prompts_masks_and_advantages_agree_over_several_turns(theirs):
    plays, rewards, trajectories = (ACTIONS, ACTIONS[1:]), [1.0, -1.0], []
    for actions in plays:
        transitions = [
            Transition(
                theirs.build_generation_prompt(before, effort=0.0),
                TokensWithLogprobs(turn.tokens, turn.logprobs),
                0,
                False,
            )
            for turn, before in zip(ours(actions)[1], conversation(theirs, actions), strict=False)
        ]
        trajectories.append(Trajectory(transitions, tinker.ModelInput.empty()))
    groups = [TrajectoryGroup(trajectories, rewards, [{}] * 2)]
    expected, _ = assemble_training_data(groups, compute_advantages(groups))
    data = reinforcement_data([ours(actions)[0] for actions in plays], [rewards])
    for datum, other in zip(data, expected, strict=True):
        assert_same(datum, other)
        assert (
            list(map(abs, to_tinker(datum).loss_fn_inputs["advantages"].data))
            == other.loss_fn_inputs["mask"].data
        )
