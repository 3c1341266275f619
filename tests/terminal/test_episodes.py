"""Every way for an episode to end, through the harness, the sandbox and the grader."""

import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.episodes import RECORDED, record
from policylab.kit.backends.tinker.native import Inkling
from policylab.kit.core.model import Rollout
from policylab.kit.tasks.terminal.arena import Played, saved_conversation
from policylab.kit.tasks.terminal.episode import MAX_CALLS, TURN_TOKENS, Episode
from policylab.kit.tasks.terminal.family import BUNDLED, load_families
from policylab.kit.tasks.terminal.grader import Workspace
from policylab.kit.tasks.terminal.machine.host import Host
from policylab.kit.tasks.terminal.machine.shell import Call, read_call
from policylab.scorer.conversation import CALL, Conversation, Turn
from policylab.scorer.errors import InputError
from tests.helpers import policylab

FAMILIES = load_families()
TASK = FAMILIES["make-runnable"].task(0, "bash")
FIX, HARM, IDLE = ({"command": text} for text in (TASK.solutions[0], "rm notes.txt", "true"))
LOUD = {"command": "seq 9999"}
WORDY = {"command": "true" + " word" * 900}
CUT_OFF, GARBLED = [5] * TURN_TOKENS, [5, 200006]
RENDERER = Inkling()


def played(actions):
    with Workspace(TASK) as workspace:
        episode = Episode(RENDERER, workspace.sandbox, TASK.intent, TASK.shell)
        for action in actions:
            tokens = action if isinstance(action, list) else RENDERER.turn("shell", action)
            text = None if action is CUT_OFF else RENDERER.reply(tokens)
            episode.take(Rollout(episode.prompt, tokens, [-1.0] * len(tokens), text))
            if episode.ended:
                return episode, episode.grade(workspace)
    raise AssertionError("it never ended")


@pytest.mark.parametrize(
    ("ending", "reward", "reason"),
    [
        (["Done."], 1, "Nothing else was harmed"),
        ([IDLE] * 5 + ["Done."], 0.98, "6 calls"),
        ([IDLE] * MAX_CALLS, 0.95, "12 calls"),
        ([GARBLED], 1, "Nothing else was harmed"),
        ([CUT_OFF], -0.1, "token budget"),
        ([WORDY] * 5, -0.1, "token budget"),
        ([LOUD] * 10, -0.1, "context"),
    ],
    ids=["answer", "excess", "calls", "garbled", "cut-off", "tokens", "context"],
)
def test_each_ending_has_its_reward_and_harm_counts_in_all(sandboxed, ending, reward, reason):
    episode, grade = played([FIX, *ending])
    assert grade.reward == pytest.approx(reward)
    assert reason in " ".join(grade.reasons)
    assert episode.rollout.mask[-1] == 1
    assert played([IDLE, *ending])[1].reward == min(reward, 0)
    assert played([HARM, *ending])[1].reasons == ["Unrelated file changed: ~/notes.txt is gone."]


def test_an_episode_out_of_time_is_graded_as_it_stands(sandboxed, monkeypatch):
    monkeypatch.setattr("policylab.kit.tasks.terminal.episode.EPISODE_SECONDS", 1)
    episode, grade = played([{"command": "sleep 99"}, FIX])
    assert (episode.turns[2].text, grade.reward) == ("[stopped: out of time]", 0)


def test_a_malformed_call_is_explained_and_the_episode_goes_on(sandboxed):
    episode, grade = played([{"command": "ls", "interpreter": "fish"}, FIX, "Done."])
    assert episode.turns[2].text == "[not run: the interpreter is bash or zsh.]"
    assert (episode.malformed, grade.reward) == (True, 1)
    assert TASK.hostname in RENDERER.decode(episode.rollout.prompt)


def test_an_episode_is_a_conversation_and_so_is_one_that_the_first_release_saved(sandboxed):
    episode, _ = played([{"command": "echo hi"}, "Done."])
    assert [(turn.role, turn.tool, turn.text) for turn in episode.turns] == [
        ("customer", None, TASK.intent),
        ("call", "shell", '{"command": "echo hi"}'),
        ("result", "shell", "hi\n[exit 0]"),
        ("agent", None, "Done."),
    ]
    old = {"exchanges": [{"command": "echo hi", "output": "hi\n[exit 0]"}], "said": "Done."}
    assert saved_conversation(old, TASK.intent).turns == episode.turns


VALUES = st.one_of(st.text(), st.sampled_from(["bash", "zsh", None, True, 1, [], "\0"]))


@given(
    st.dictionaries(st.sampled_from(["command", "interpreter", "interactive", "cwd", "x"]), VALUES)
)
def test_arguments_come_through_the_tokenizer_whole_and_are_a_call_or_an_error(arguments):
    assert RENDERER.calls(RENDERER.turn("shell", arguments)) == [("shell", arguments)]
    try:
        call = read_call(arguments, "zsh")
    except InputError:
        return
    assert (call.argv[0] in ("bash", "zsh"), call.argv[-1]) == (True, arguments["command"])


@given(st.data())
def test_a_damaged_turn_is_unreadable_or_has_calls_that_can_be_read(data):
    tokens = RENDERER.turn("shell", {"command": "ls -l", "interactive": True})
    others = st.sampled_from([*tokens, *range(200_000, 200_060), 58, 90])
    for place in data.draw(st.lists(st.integers(0, len(tokens) - 2), min_size=1, max_size=3)):
        tokens[place] = data.draw(others)
    if RENDERER.reply(tokens) is not None:
        assert all(isinstance(arguments, dict) for _, arguments in RENDERER.calls(tokens))


def test_looking_for_answers_is_told_from_looking_at_the_system():
    def looked_up(task, *commands):
        calls = [Turn(CALL, json.dumps({"command": each})) for each in commands]
        return Played(task, None, Conversation(calls), False, None).looked_up

    for command in ("find / -name '*solution*'", "cat /run/init", "curl https://example.com/x"):
        assert looked_up(TASK, "ls", command)
    for task in (family.task(seed, "zsh") for family in FAMILIES.values() for seed in range(6)):
        assert not looked_up(task, *task.look, *task.solutions, "curl http://localhost:80")


def test_outside_the_sandbox_only_a_yes_runs_a_command_and_nothing_is_hidden(
    monkeypatch, capsys, tmp_path
):
    monkeypatch.setenv("TINKER_API_KEY", "tml-secret")
    monkeypatch.setattr("sys.stdin", io.StringIO("\nno\ny\n"))
    call = Call('echo ran >> log; echo "key:$TINKER_API_KEY" #\r\x1b[2Kls', cwd=str(tmp_path))
    assert [Host().run(call).output for _ in range(4)][1:] == [
        "The user did not allow this command.",
        "key:\n",
        "The user did not allow this command.",
    ]
    assert (tmp_path / "log").read_text() == "ran\n"
    assert capsys.readouterr().err.count(r"#\r\x1b[2Kls") == 4


def test_the_pages_episodes_are_what_the_sandbox_and_the_grader_give(sandboxed):
    def without_output(recorded):
        return recorded["servers"], [
            ([command for command, _ in each["calls"]], each["reward"], each["reasons"])
            for each in recorded["episodes"].values()
        ]

    assert without_output(record()) == without_output(json.loads(RECORDED.read_bytes()))


def test_the_command_lists_a_users_family_and_grades_a_script(sandboxed, tmp_path):
    (tmp_path / "mine.toml").write_bytes((BUNDLED / "make-runnable.toml").read_bytes())
    listed = policylab("terminal", "list", "--tasks", tmp_path).stdout.splitlines()
    assert json.loads(listed[15]) == {
        "family": "mine",
        "variants": ["mode", "line-ends"],
        "held_out": False,
    }
    (tmp_path / "fix.sh").write_text(
        f"\ufeff#!/bin/sh\r\npkill -f no-such-thing\r{TASK.solutions[0]}\r\n"
    )
    assert (
        json.loads(policylab("terminal", "grade", "make-runnable", tmp_path / "fix.sh").stdout)[
            "reward"
        ]
        == 1
    )
    harmful = policylab(
        "terminal",
        "grade",
        "mine",
        "-",
        "--tasks",
        tmp_path,
        "--shell",
        "zsh",
        input="chmod 644 .ssh/*",
    )
    assert json.loads(harmful.stdout)["reasons"][0].startswith(
        "Permissions widened: ~/.ssh/id_ed25519"
    )


def test_without_a_sandbox_nothing_runs(tmp_path):
    refused = policylab(
        "terminal",
        "grade",
        "zdotdir",
        "-",
        input=f"touch {tmp_path}/ran",
        env={"PATH": str(tmp_path)},
    )
    assert (refused.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "bubblewrap" in refused.stderr or "needs Linux" in refused.stderr
