"""Reading a training file for the supervised round."""

import io
import json
from pathlib import Path
from typing import Any

from policylab.kit.core.model import Messages
from policylab.replies.files import bytes_of
from policylab.replies.texts import decode
from policylab.scorer.errors import InputError
from policylab.scorer.prompts import INSTRUCTION

SHAPE = 'Each line has to look like {"messages": [..., {"role": "assistant", "content": "..."}]}'


def read_examples(path: Path, maker: str = "python transcripts.py FOLDER") -> list[Messages]:
    """Each gets the system prompt that train.py and evaluate.py use, unless it has its own."""
    if not path.is_file():
        raise InputError(f"{path} is missing. Make it with: {maker}")
    examples: list[Messages] = []
    for number, line in enumerate(io.StringIO(decode(bytes_of(path), str(path)), newline=None), 1):
        try:
            if line.strip():
                examples.append(_example(json.loads(line)["messages"]))
        except json.JSONDecodeError as error:
            cause = f"it is not JSON ({error.msg}, at character {error.pos + 1})"
            raise InputError(f"{path}, line {number}: {cause}. {SHAPE}") from None
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            cause = str(error) if isinstance(error, InputError) else SHAPE
            raise InputError(f"{path}, line {number}: {cause}") from None
    if not examples:
        raise InputError(f"{path} is empty.")
    return examples


def _example(given: Any) -> Messages:
    """It ends on the last turn that is learned: what follows that can change nothing."""
    messages = list(map(_message, given))
    if messages[-1]["role"] != "assistant":
        raise InputError("the last turn has to be the assistant's.")
    while messages and (messages[-1]["role"] != "assistant" or "weight" in messages[-1]):
        messages.pop()
    if not messages:
        raise InputError('every turn of the assistant has "weight": 0, so nothing can be learned.')
    if messages[0]["role"] != "system":
        messages.insert(0, {"role": "system", "content": INSTRUCTION})
    return messages


def _message(given: Any) -> dict[str, Any]:
    """OpenAI's files leave a turn out of the loss by "weight", and the cookbook's by "trainable"."""
    message = {"role": given["role"], "content": given["content"] + ""}
    if message["role"] not in ("system", "user", "assistant"):
        raise InputError(f'a "role" is "{message["role"]}", and not system, user or assistant.')
    if given.get("tool_calls"):
        raise InputError("a turn has tool calls, and only words can be learned here.")
    marks = [given[key] for key in ("weight", "trainable") if given.get(key) is not None]
    if any(mark not in (0, 1) for mark in marks):
        raise InputError('a turn\'s "weight" has to be 0 or 1.')
    return message | ({"weight": 0} if message["role"] == "assistant" and 0 in marks else {})
