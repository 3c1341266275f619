"""An episode as a conversation: the intent, each call with its result, and the last words."""

import json
from collections.abc import Sequence

from policylab.kit.core.journal import Record
from policylab.kit.tasks.terminal.machine.shell import TOOL
from policylab.scorer.conversation import AGENT, CALL, CUSTOMER, RESULT, Conversation, Turn


def call_count(turns: Sequence[Turn]) -> int:
    return sum(turn.role == CALL for turn in turns)


def as_shown(turn: Turn) -> str:
    """A call is shown as it would be typed."""
    if turn.role != CALL:
        return turn.text
    arguments = json.loads(turn.text)
    folder = f"cd {arguments['cwd']}; " if arguments.get("cwd") not in (None, "~") else ""
    return f"$ {folder}{arguments.get('command', turn.text)}"


def saved_conversation(record: Record, intent: str) -> Conversation:
    """Release 0.1 saved `exchanges` and `said` in place of `turns`."""
    if "turns" in record:
        return Conversation([Turn(**turn) for turn in record["turns"]])
    turns = [Turn(CUSTOMER, intent)]
    for exchange in record["exchanges"]:
        arguments = json.dumps({key: value for key, value in exchange.items() if key != "output"})
        turns.append(Turn(CALL, arguments, tool=TOOL["name"]))
        turns.append(Turn(RESULT, exchange["output"], tool=TOOL["name"]))
    return Conversation([*turns, Turn(AGENT, record["said"])] if record["said"] else turns)
