"""Short ways to write a conversation, and a policy of one check."""

import json
from itertools import count

from policylab.scorer.file.loading import parse_policy

_IDS = count()


def user(text):
    return [{"role": "user", "content": text}]


def bot(text):
    return [{"role": "assistant", "content": text}]


def call(tool, result=None, text=None, raw=None, **arguments):
    id_, written = f"call-{next(_IDS)}", json.dumps(arguments) if raw is None else raw
    made = {"id": id_, "type": "function", "function": {"name": tool, "arguments": written}}
    answer = result if isinstance(result, str) else json.dumps(result)
    answers = [] if result is None else [{"role": "tool", "tool_call_id": id_, "content": answer}]
    return [{"role": "assistant", "content": text, "tool_calls": [made]}, *answers]


def table(kind, id_="rule", penalty=2, **keys):
    keys = {"id": id_, "kind": kind, "penalty": penalty, **keys}
    return "[[check]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


def policy_of(*tables):
    return parse_policy("format = 1\n" + "".join(tables))


def verdict(policy, messages, case=None):
    return policy.score_conversation(messages, case).verdicts[0]


def ends(found):
    return [[end.turn for end in each] for each in found.breaches]
