"""Reading a training file for the supervised round."""

import json
from pathlib import Path

from policylab.kit.core.model import Messages
from policylab.kit.tasks.replies.task import INSTRUCTION
from policylab.replies.texts import decode
from policylab.scorer.errors import InputError


def read_examples(path: Path) -> list[Messages]:
    """Each gets the system prompt that train.py and evaluate.py use, unless it has its own."""
    if not path.is_file():
        raise InputError(f"{path} is missing. Make it with: python transcripts.py FOLDER")
    examples: list[Messages] = []
    for number, line in enumerate(decode(path.read_bytes(), str(path)).split("\n"), 1):
        if not line.strip():
            continue
        try:
            messages = [
                {"role": m["role"], "content": m["content"] + ""}
                for m in json.loads(line)["messages"]
            ]
            roles = [message["role"] for message in messages]
            if roles[-1] != "assistant" or not set(roles) <= {"system", "user", "assistant"}:
                raise ValueError
        except (ValueError, LookupError, TypeError, RecursionError):
            shape = '{"messages": [..., {"role": "assistant", "content": "..."}]}'
            raise InputError(f"{path}, line {number}: each line has to look like {shape}") from None
        examples.append(
            [{"role": "system", "content": INSTRUCTION}] * (roles[0] != "system") + messages
        )
    if not examples:
        raise InputError(f"{path} is empty.")
    return examples
