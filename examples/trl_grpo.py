"""Train a LoRA adapter with TRL's GRPOTrainer, with a policy as its reward.

    pip install trl peft
    python examples/trl_grpo.py --output_dir out --max_steps 100

A reply that states no decision earns nothing, and the small default model rarely states one. To see
it learn, give --model a larger model, or one that has had supervised training.

Every option of TRL's GRPOConfig works. For several GPUs, `accelerate` starts one copy on each, and
each scores its own completions. That has run only as two processes on a processor:

    accelerate launch --multi_gpu --num_processes 4 examples/trl_grpo.py --output_dir out
"""

from dataclasses import dataclass

from datasets import Dataset
from peft import LoraConfig
from trl import GRPOConfig, GRPOTrainer, TrlParser

import policylab


@dataclass
class Task:
    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    policy: str = "larkfield-meaning"
    cases: int = 1_000


def main() -> None:
    parser = TrlParser((Task, GRPOConfig))
    parser.set_defaults(learning_rate=5e-5, max_completion_length=220, report_to="none")
    task, config = parser.parse_args_and_config()
    policy = policylab.load_policy(task.policy)
    trainer = GRPOTrainer(
        task.model,
        args=config,
        train_dataset=Dataset.from_list(policylab.dataset(policy, task.cases, config.seed)),
        reward_funcs=policylab.reward_function(policy),
        peft_config=LoraConfig(r=8, target_modules="all-linear", task_type="CAUSAL_LM"),
    )
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    main()
