"""Steps of `policylab tune` against TRL's SFTTrainer and GRPOTrainer, on the same model and data.

    python dev.py bench trainers supervised [--unpaired]
    python dev.py bench trainers reinforcement [--run DIR]

The two take a step in turn, in one process, so a busy machine slows both alike, and TRL too gains
from how we set up the allocator. TRL is at its fastest for a processor: float32, no recomputing of
activations, batches by length, and no reference model. Our steps include their checkpoints.

Reinforcement is timed twice: like for like, and as `tune` does it, skipping the groups that tie.
"""

import argparse
import shutil
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import mean
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any
from unittest.mock import patch

import torch
from datasets import Dataset
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, TrainerCallback
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from policylab.kit.backends.local import DEFAULT_MODEL, REVISIONS
from policylab.kit.backends.local.adapter import SCALE
from policylab.kit.backends.local.backend import Local
from policylab.kit.backends.local.loading import load
from policylab.kit.backends.local.room import at_work
from policylab.kit.core import datums
from policylab.kit.core.journal import Record
from policylab.kit.core.loop import Method, imitate, reinforce
from policylab.kit.core.model import Rollout
from policylab.kit.core.responses import Response, response_of
from policylab.kit.core.sampling import TokenSampler
from policylab.kit.core.stage import Stage
from policylab.kit.core.training import Training, final_of
from policylab.kit.tasks.replies.supervised.batches import Batches
from policylab.kit.tasks.replies.supervised.demonstrations import from_wording
from policylab.kit.tasks.replies.task import ReplyTask
from policylab.scorer.file.loading import DEFAULT_POLICY

RANK, BATCH, GROUPS, GROUP_SIZE, MAX_TOKENS, RATE = 8, 8, 4, 8, 96, 5e-5
SAME_WORK, SKIPPING = "like for like", "skipping groups that tie"
PINNED = {"pretrained_model_name_or_path": DEFAULT_MODEL, "revision": REVISIONS[DEFAULT_MODEL]}
SHARED = {"use_cpu": True, "bf16": False, "activation_checkpointing": False, "learning_rate": RATE}
SHARED |= {"report_to": "none", "save_strategy": "no", "disable_tqdm": True}  # type: ignore[dict-item]


def uncut(sampler: TokenSampler, rollout: Rollout) -> Response:
    """A reply that is cut off is scored as far as it got, as in TRL."""
    return response_of(sampler.model.renderer.reply(rollout.tokens) or "")


def with_ties(steps: Iterator[Record]) -> Iterator[Record]:
    """TRL trains on a group whose rewards are all equal, though its gradient is zero."""
    while True:
        with patch.object(datums, "teaches", lambda group: True):
            done = next(steps)
        yield done


class InTurn(TrainerCallback):  # type: ignore[misc]
    """Takes a step of each of our runs after each of TRL's."""

    def __init__(self, ours: dict[str, Iterator[Record]]) -> None:
        self.ours, self.seconds = ours, {name: list[float]() for name in ("TRL", *ours)}

    def on_step_begin(self, *_: Any, **__: Any) -> None:
        self.began = perf_counter()

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.seconds["TRL"].append(perf_counter() - self.began)
        for name, steps in self.ours.items():
            began, done = perf_counter(), next(steps)
            self.seconds[name].append(perf_counter() - began)
        notes = [f"{name} {seconds[-1]:.1f} s" for name, seconds in self.seconds.items()]
        if "replies" in done:
            words = mean(len(reply.split()) for reply in done["replies"])
            notes += [f"{words:.0f} words a reply", f"{done['taught_nothing']:.0%} of groups tied"]
        print(", ".join(notes), flush=True)


def supervised(training: Training, task: ReplyTask, steps: int, paired: bool) -> tuple[Any, ...]:
    examples = from_wording(task, 2 * steps * BATCH)
    examples = examples[: steps * BATCH] if paired else [
        Random(at).choice(examples[at : at + 2]) for at in range(0, len(examples), 2)
    ]  # fmt: skip
    groups = [examples[at : at + BATCH] for at in range(0, len(examples), BATCH)]
    batches = Batches(task, training.backend.model.renderer, examples).replies(groups, paired=False)
    rows = [{"prompt": e.messages[:-1], "completion": e.messages[-1:]} for e in examples]
    config = SFTConfig(
        str(training.folder),
        per_device_train_batch_size=BATCH,
        num_train_epochs=1,
        train_sampling_strategy="group_by_length",
        **SHARED,
    )
    return {SAME_WORK: imitate(training, batches, RATE)}, SFTTrainer, {"args": config}, rows


def reinforcement(
    training: Training, twin: Training, task: ReplyTask, steps: int
) -> tuple[Any, ...]:
    cases = [case for step in range(steps) for case in task.cases(step, GROUPS)]
    rows = [{"prompt": chat, "case": at} for at, chat in enumerate(task.chats(cases))]

    def reward(completions: list[Any], case: list[int], **_: Any) -> list[float]:
        return [s.reward for s in task.policy.score_many(completions, [cases[at] for at in case])]

    config = GRPOConfig(
        str(training.folder),
        per_device_train_batch_size=GROUP_SIZE,
        gradient_accumulation_steps=GROUPS,
        num_generations=GROUP_SIZE,
        max_completion_length=MAX_TOKENS,
        max_steps=steps,
        shuffle_dataset=False,
        logging_steps=1,
        **SHARED,
    )
    method = Method(steps, GROUPS, GROUP_SIZE, RATE)
    ours = {
        SAME_WORK: with_ties(reinforce(training, task, method)),
        SKIPPING: reinforce(twin, task, method),
    }
    return ours, GRPOTrainer, {"args": config, "reward_funcs": reward}, rows


def main(options: argparse.Namespace, folder: Path) -> None:
    loaded, task = load(DEFAULT_MODEL, "cpu"), ReplyTask(DEFAULT_POLICY, MAX_TOKENS)
    start = options.run and final_of(options.run / "supervised")
    trainings = []
    for run in (
        folder / "one",
        folder / "twin",
    ):  # With the same names, they draw the same replies.
        local = Local(loaded, stage := Stage(run, "supervised"))
        trainings.append(Training(local, stage.folder, {}, RANK, start))
        if start:
            shutil.copy(options.run / start.state, run / start.state)
    model = AutoModelForCausalLM.from_pretrained(**PINNED, dtype=torch.float32)
    if start:
        local.export(start.weights, folder / "adapter")
        model = PeftModel.from_pretrained(model, folder / "adapter", is_trainable=True)
    else:
        lora = {"r": RANK, "lora_alpha": SCALE * RANK, "target_modules": "all-linear"}
        model = get_peft_model(model, LoraConfig(task_type="CAUSAL_LM", **lora))
    training, twin = trainings
    # The first supervised step is not counted: it grows the heap, and loads what is loaded lazily.
    skipped = options.stage == "supervised"
    ours, trainer, how, rows = (
        supervised(training, task, options.steps + 1, not options.unpaired)
        if options.stage == "supervised"
        else reinforcement(training, twin, task, options.steps)
    )
    turns, tokenizer = InTurn(ours), AutoTokenizer.from_pretrained(**PINNED)
    data = Dataset.from_list(rows)
    trainer(model, train_dataset=data, processing_class=tokenizer, callbacks=[turns], **how).train()
    total = {name: sum(seconds[skipped:]) for name, seconds in turns.seconds.items()}
    speed, threads = total["TRL"] / total[SAME_WORK], torch.get_num_threads()
    print(f"{options.stage}: {speed:.2f} times as fast as TRL, {SAME_WORK}, on {threads} threads")
    if SKIPPING in total:
        print(
            f"{SKIPPING} saves a further {1 - total[SKIPPING] / total[SAME_WORK]:.0%} of our time"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", choices=["supervised", "reinforcement"])
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--unpaired", action="store_true", help="no two examples share a case")
    parser.add_argument("--run", type=Path, help="start from this run's supervised adapter")
    with at_work(), patch.object(TokenSampler, "response", uncut), TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
