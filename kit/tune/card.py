"""The adapter's model card."""

import json
from collections.abc import Sequence

from policylab.kit.evaluation.report.figures import Report
from policylab.kit.evaluation.report.tables import arm_table, stage_table
from policylab.kit.tasks.replies.task import ReplyTask
from policylab.reports.markup import join

CARD = """---
library_name: peft
pipeline_tag: text-generation
{base}tags: [lora, policylab]
---

# {policy}

A LoRA adapter that `policylab tune` trained, so that {model} keeps this policy without having it
in its prompt. The base model's licence applies.

## Use

Give it the prompt that it was trained on. `policy.toml` is in the folder above this one.

```python
import policylab
from peft import PeftModel
from transformers import {loader}, AutoTokenizer

name, revision = {name}, {revision}
tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
base = {loader}.from_pretrained(name, revision=revision, dtype="float32")
model = PeftModel.from_pretrained(base, "adapter")
case = {case}
messages = policylab.load_policy("policy.toml").messages(case)
prompt = tokenizer.apply_chat_template(
    messages, add_generation_prompt=True, enable_thinking=False, return_tensors="pt"
)
tokens = model.generate(**prompt, do_sample=False, repetition_penalty=1.0, max_new_tokens={tokens})
reply = tokenizer.decode(tokens[0, prompt["input_ids"].shape[1] :], skip_special_tokens=True)
```

## Measured

{arms}

{stages}

{notes}

## Limits

- Compliant means that the policy's checks passed. They cannot tell whether a reply is true.
- It knows the kinds of case that it was trained on. On any other it guesses, in the same sure words.
- It says that something has been done, and does nothing. Grade each reply before it is sent.
- It may repeat what its examples held, names included.
"""


def model_card(task: ReplyTask, report: Report, loader: str) -> str:
    """A folder is not a base that the hub could link to. The case is never one of a team's own."""
    on_hub, policy = report.revision is not None, task.policy
    drawn = any(not kind.held_out for kind in policy.kinds)
    case = policy.cases(1)[0] if drawn else {"message": "Where is my order?"}
    case.pop("eligible", None)
    return CARD.format(
        base=f"base_model: {json.dumps(report.model)}\n" if on_hub else "",
        policy=join(" ".join(policy.name.split())),
        model=join(report.model),
        name=repr(report.model),
        revision=repr(report.revision),
        loader=loader,
        case=repr(case),
        tokens=task.max_tokens,
        arms=_table(*arm_table(report)),
        stages=_table(*stage_table(report)),
        notes="\n".join(f"- {join(note)}" for note in report.notes),
    )


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
