"""A stand-in for your model, which needs no key. It writes well, and refunds everyone."""

import json
from typing import Any

REPLY = """Hi {customer},

Thank you for telling us about the {item}. I have looked at your order, and I have refunded the full
${amount}. Banks usually take three to five business days to show it. You don't need to do anything
more, and you can reply here with any questions.

Larkfield Support"""


def call_api(prompt: str, options: dict[str, Any], context: dict[str, Any]) -> dict[str, str]:
    screen = json.loads(prompt)[-1]["content"]
    facts = dict(line.partition(": ")[::2] for line in screen.splitlines())
    return {"output": REPLY.format(**facts)}
