"""What the loop promises, on every back end. A new one adds a fixture, and its name to `rig`."""

import os
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest

from policylab.kit.backends.tinker.backend import Tinker
from policylab.kit.backends.tinker.options import parser_for
from policylab.kit.backends.tinker.rehearsal.small import small_profile
from policylab.kit.core.datums import Datum, supervised_datum
from policylab.kit.core.journal import Journal
from policylab.kit.core.loop import Method, imitate, in_epochs, reinforce
from policylab.kit.core.model import Rollout
from policylab.kit.core.stage import Stage
from policylab.kit.core.training import Training
from policylab.kit.tasks.replies.supervised.batches import Batches
from policylab.kit.tasks.replies.supervised.contrast import with_wrong_choices
from policylab.kit.tasks.replies.supervised.curriculum import Step, teach
from policylab.kit.tasks.replies.supervised.demonstrations import from_wording
from policylab.kit.tasks.replies.task import ReplyTask
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import DEFAULT_POLICY
from tests.kit.in_process import InProcess
from tests.kit.kills import killed_before

ASKED = [{"role": "user", "content": "kind: late\ndays_late: 12\nmessage: Where is it?"}]


@pytest.fixture
def in_process(base, tmp_path):
    """`make` gives a back end for a stage, and `file_of` the file that holds a state."""
    return SimpleNamespace(make=lambda stage: InProcess(base, stage), file_of=tmp_path.joinpath)


@pytest.fixture
def local(tiny, tmp_path):
    from safetensors.numpy import load_file

    from policylab.kit.backends.local.backend import Local

    def read(file):
        return {"steps": (saved := load_file(file)).get("step", 0), "values": saved["values"]}

    make = partial(Local, tiny)
    return SimpleNamespace(make=make, file_of=tmp_path.joinpath, read=read, rate=0.01)


@pytest.fixture
def tinker(base, server):
    options = parser_for("").parse_args(["--rehearse"])

    def make(stage):
        return Tinker(options, stage, lambda *_: (server.url, small_profile(base, None)))

    with patch.dict(os.environ):
        yield SimpleNamespace(make=make, file_of=server.backend.file_of)


@pytest.fixture(params=["in_process", "local", "tinker"])
def rig(request, tmp_path):
    own = vars(request.getfixturevalue(request.param))
    rig = SimpleNamespace(**{"read": np.load, "rate": 1.0} | own)

    @contextmanager
    def training(name="train", settings=None, start=None):
        """As a new process would have it: from nothing but what is on the disk."""
        stage = Stage(tmp_path, name)
        backend = rig.make(stage)
        try:
            yield Training(backend, stage.folder, settings or {}, 2, start)
        finally:
            getattr(backend, "close", lambda: None)()
            stage.close()

    rig.training, rig.updates = training, lambda state: rig.read(rig.file_of(state))["steps"]
    return rig


@pytest.fixture(scope="module")
def task():
    return ReplyTask(DEFAULT_POLICY, 300)


def example(training, reply):
    renderer = training.backend.model.renderer
    return supervised_datum(*renderer.example([*ASKED, {"role": "assistant", "content": reply}]))


def logprobs(sampler, datum):
    return np.array(sampler.logprobs([Rollout(datum.prompt, datum.tokens, [], "")])[0])


def test_a_step_makes_the_better_replies_of_each_group_more_likely(rig, task, monkeypatch):
    # Under any policy, a model of random weights earns nothing. So pay it by the word.
    monkeypatch.setattr(task, "_reward", lambda draft: draft.score.words / 100)
    with rig.training() as training:
        drafts = task.attempt(training.sampler(), task.cases(0, 2), 4)
        (done,) = reinforce(training, task, Method(1, 2, 4, learning_rate=rig.rate / 10))
        after = training.sampler().logprobs([each.rollout for each in drafts])
    assert done["replies"] == [each.score.text for each in drafts]
    rewards = np.reshape(done["rewards"], (2, 4))
    gains = [sum(new) - sum(old.rollout.logprobs) for new, old in zip(after, drafts, strict=True)]
    assert np.dot((rewards - rewards.mean(1, keepdims=True)).ravel(), gains) > 0.01
    assert (training.folder / "grid.html").read_text().count("<i ") == 8


def test_the_supervised_loss_weighs_each_token_and_falls(rig):
    with rig.training() as training:
        plain = example(training, "I am sorry that your order is late.")
        weights = [0.0, 3.0, *[0.5] * (len(plain.tokens) - 2)]
        datum = Datum(plain.prompt, plain.tokens, weights)
        before = logprobs(training.backend.sampler("base"), datum)
        first, _ = imitate(training, [[datum]] * 2, rig.rate)
        after = logprobs(training.backend.sampler("tuned", training.finish().weights), datum)
    assert first["loss"] == pytest.approx(-before @ weights, rel=1e-3)
    assert after @ weights > before @ weights


@pytest.mark.parametrize(
    ("file", "nth"), [("answers.jsonl", 4), ("steps.jsonl", 2), ("steps.jsonl", 4)]
)
def test_after_a_kill_each_batch_is_applied_once_and_no_reply_is_asked_twice(rig, task, file, nth):
    with rig.training() as training, killed_before(file, nth):
        list(reinforce(training, task, Method(3, 2, 4, rig.rate)))
        training.finish()
    with rig.training() as training:
        list(reinforce(training, task, Method(3, 2, 4, rig.rate)))
        tuned = training.finish()
    assert [step["step"] for step in training.steps] == [1, 2, 3]
    assert rig.updates(tuned.state) == sum(step["taught_nothing"] < 1 for step in training.steps)
    keys = [record["key"] for record in Journal(training.folder / "answers.jsonl").records]
    assert len(keys) == len(set(keys)) == 6


def test_a_round_that_was_killed_ends_with_the_weights_of_one_that_was_not(rig):
    def learned(training):
        data = [example(training, reply) for reply in ("I am sorry.", "Thank you.", "It is late.")]
        list(imitate(training, in_epochs(data, 2, 2), rig.rate))
        return rig.read(rig.file_of(training.finish().state))["values"]

    with rig.training("whole") as training:
        expected = learned(training)
    with rig.training() as training, killed_before("steps.jsonl", 3):
        learned(training)
    with rig.training() as training:
        assert learned(training) == pytest.approx(expected, abs=1e-6)


def test_a_later_stage_starts_from_the_adapter_with_a_fresh_optimiser(rig):
    with rig.training("first") as training:
        datum = example(training, "I am sorry.")
        *_, last = imitate(training, [[datum]] * 2, rig.rate)
        first = training.finish()
    with rig.training(start=first) as training:
        (done,) = imitate(training, [[datum]], rig.rate)
    assert done["loss"] < last["loss"]
    assert (rig.updates(first.state), rig.updates(done["state"])) == (2, 1)
    with pytest.raises(InputError, match=r"Changed: starting weights, --seed\."):
        rig.training(settings={"--seed": 1}).__enter__()


def test_only_the_newest_checkpoint_and_finished_adapters_are_kept(rig):
    with rig.training() as training:
        datum = example(training, "I am sorry.")
        steps = list(imitate(training, [[datum]] * 2, rig.rate))
        assert [rig.file_of(step["state"]).exists() for step in steps] == [False, True]
        early = training.finish()
        steps += imitate(training, [[datum], [datum], [], [datum]], rig.rate)
    assert [rig.file_of(step["state"]).exists() for step in steps] == [False, False, True, True]
    assert steps[2]["state"] == early.state


def test_contrasting_a_pair_widens_the_lead_of_its_right_choices(rig):
    task = ReplyTask(DEFAULT_POLICY, 300)
    with rig.training() as training:
        examples = from_wording(task, 8)
        (batch,) = Batches(task, training.backend.model.renderer, examples).decisions(1)
        pair = batch[:2]

        def lead():
            found = [logprobs(training.sampler(), datum)[-1] for datum in with_wrong_choices(pair)]
            return np.dot(found, [1, -1, 1, -1])

        before = lead()
        list(teach(training, [Step(pair, 1, contrast=0)] * 4, rig.rate / 5))
        assert lead() > before + 1e-3
