"""Steps of `policylab tune` against TRL's SFTTrainer and GRPOTrainer, on the same model and data.

    python dev.py bench trainers supervised [--unpaired]
    python dev.py bench trainers reinforcement [--run DIR]

The two take a step in turn, in one process, so a busy machine slows both alike, and TRL too gains
from how we set up the allocator. TRL is at its fastest for a processor: float32, no recomputing of
activations, batches by length, and no reference model. Our steps include their checkpoints.
"""

import argparse
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random
from statistics import mean
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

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
from policylab.kit.core.journal import Record
from policylab.kit.core.loop import Method, imitate, reinforce
from policylab.kit.core.model import Rollout
from policylab.kit.core.stage import Stage
from policylab.kit.core.training import Training, final_of
from policylab.kit.tasks.replies import shown
from policylab.kit.tasks.replies.lessons import Lessons
from policylab.kit.tasks.replies.varied import TuneTask
from policylab.scorer.cases import Case
from policylab.scorer.file.loading import DEFAULT_POLICY
from policylab.scorer.score import Score

RANK, BATCH, GROUPS, GROUP_SIZE, MAX_TOKENS, RATE = 8, 8, 4, 8, 96, 5e-5
PINNED = {"pretrained_model_name_or_path": DEFAULT_MODEL, "revision": REVISIONS[DEFAULT_MODEL]}
SHARED = {"use_cpu": True, "bf16": False, "activation_checkpointing": False, "learning_rate": RATE}
SHARED |= {"report_to": "none", "save_strategy": "no", "disable_tqdm": True}  # type: ignore[dict-item]


class Uncut(TuneTask):
    """A reply that is cut off is scored as far as it got, as in TRL, so that its group is trained on."""

    decode: Callable[[Sequence[int]], str | None]

    def _scores(self, cases: Sequence[Case], rollouts: Sequence[Rollout]) -> list[Score]:
        return self.policy.score_many([self.decode(each.tokens) or "" for each in rollouts], cases)


class InTurn(TrainerCallback):  # type: ignore[misc]
    """Takes one of our steps after each of TRL's."""

    def __init__(self, ours: Iterator[Record]) -> None:
        self.ours, self.seconds = ours, list[tuple[float, float]]()

    def on_step_begin(self, *_: Any, **__: Any) -> None:
        self.began = perf_counter()

    def on_step_end(self, *_: Any, **__: Any) -> None:
        between, done = perf_counter(), next(self.ours)
        self.seconds.append((between - self.began, perf_counter() - between))
        note = ""
        if "replies" in done:
            words = mean(len(reply.split()) for reply in done["replies"])
            note = f", {words:.0f} words a reply, {done['taught_nothing']:.0%} of groups taught nothing"
        print("TRL {:.1f} s, ours {:.1f} s".format(*self.seconds[-1]) + note, flush=True)


def supervised(training: Training, task: TuneTask, steps: int, paired: bool) -> tuple[Any, ...]:
    examples = shown.from_wording(task, task.wording, 2 * steps * BATCH, 0)
    examples = examples[: steps * BATCH] if paired else [
        Random(at).choice(examples[at : at + 2]) for at in range(0, len(examples), 2)
    ]  # fmt: skip
    lessons = Lessons(task, training.backend.model.renderer, examples)
    batches = lessons.replies(shown.in_batches(examples, 1, BATCH), paired=False)
    rows = [{"prompt": e.messages[:-1], "completion": e.messages[-1:]} for e in examples]
    config = SFTConfig(
        str(training.folder),
        per_device_train_batch_size=BATCH,
        num_train_epochs=1,
        train_sampling_strategy="group_by_length",
        **SHARED,
    )
    return imitate(training, batches, RATE), SFTTrainer, {"args": config}, rows


def reinforcement(training: Training, task: TuneTask, steps: int) -> tuple[Any, ...]:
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
    ours = reinforce(training, task, Method(steps, GROUPS, GROUP_SIZE, RATE))
    return ours, GRPOTrainer, {"args": config, "reward_funcs": reward}, rows


def main(options: argparse.Namespace, folder: Path) -> None:
    stage, task = Stage(folder, "supervised"), Uncut(DEFAULT_POLICY, MAX_TOKENS)
    local = Local(load(DEFAULT_MODEL, "cpu"), stage)
    task.decode = local.model.renderer.reply
    model = AutoModelForCausalLM.from_pretrained(**PINNED, dtype=torch.float32)
    if start := options.run and final_of(options.run / "supervised"):
        shutil.copy(options.run / start.state, folder / start.state)
        local.export(start.weights, folder / "adapter")
        model = PeftModel.from_pretrained(model, folder / "adapter", is_trainable=True)
    else:
        lora = {"r": RANK, "lora_alpha": SCALE * RANK, "target_modules": "all-linear"}
        model = get_peft_model(model, LoraConfig(task_type="CAUSAL_LM", **lora))
    training = Training(local, stage.folder, {}, RANK, start)
    # The first supervised step is not counted: it grows the heap, and loads what is loaded lazily.
    skipped = options.stage == "supervised"
    ours, trainer, how, rows = (
        supervised(training, task, options.steps + 1, not options.unpaired)
        if options.stage == "supervised"
        else reinforcement(training, task, options.steps)
    )
    turns, tokenizer = InTurn(ours), AutoTokenizer.from_pretrained(**PINNED)
    data = Dataset.from_list(rows)
    trainer(model, train_dataset=data, processing_class=tokenizer, callbacks=[turns], **how).train()
    theirs, own = map(sum, zip(*turns.seconds[skipped:], strict=True))
    print(
        f"{options.stage}: {theirs / own:.2f} times as fast as TRL, on {torch.get_num_threads()} threads"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", choices=["supervised", "reinforcement"])
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--unpaired", action="store_true", help="no two examples share a case")
    parser.add_argument("--run", type=Path, help="start from this run's supervised adapter")
    with at_work(), TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
