"""Ask the policy before each tool call, and give the model the rule in place of a forbidden call's result.

    pip install openai
    python examples/tool_guard.py --url http://127.0.0.1:8000/v1 --model NAME "Yes, cancel KQ7R2D."

The rules are examples/airline.toml, and the airline is two made-up reservations: KQ7R2D may not be
cancelled, and ZT4M8B may. The server's key, if it needs one, is in POLICYLAB_API_KEY.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from openai import OpenAI

import policylab

Message = dict[str, Any]

_TRIP = {
    "insurance": "no",
    "created_at": "2024-05-01T09:00:00",
    "flights": [{"date": "2024-06-01"}],
}
RESERVATIONS = {"KQ7R2D": _TRIP | {"cabin": "economy"}, "ZT4M8B": _TRIP | {"cabin": "business"}}
TOOLS: dict[str, Callable[[str], object]] = {
    "get_reservation_details": lambda name: RESERVATIONS.get(name, {"error": "not found"}),
    "cancel_reservation": lambda name: {"status": "cancelled", "reservation_id": name},
}
SCHEMA = {"type": "object", "properties": {"reservation_id": {"type": "string"}}}


def answer(
    policy: policylab.Policy, messages: list[Message], ask: Callable[[list[Message]], Message]
) -> None:
    """Adds the model's turns to `messages`, until it writes to the customer."""
    for _ in range(10):
        messages.append(message := ask(messages))
        if not message.get("tool_calls"):
            return
        for call in message["tool_calls"]:
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            if permission := policy.allows(messages, name, arguments):
                result = run(name, arguments)
            else:
                print(f"Held back {name}: {permission.check}", file=sys.stderr)
                result = f"Error: not allowed. {permission.reason}"
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


def run(name: str, arguments: str) -> str:
    try:
        return json.dumps(TOOLS[name](json.loads(arguments)["reservation_id"]))
    except (KeyError, TypeError, ValueError):
        return "Error: there is no such tool, or it needs a reservation_id."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--url", required=True, help="of an OpenAI-compatible server")
    parser.add_argument("--model", required=True)
    parser.add_argument("message", help="what the customer wrote")
    options = parser.parse_args()
    client = OpenAI(base_url=options.url, api_key=os.environ.get("POLICYLAB_API_KEY") or "none")
    tools: Any = [
        {"type": "function", "function": {"name": n, "parameters": SCHEMA}} for n in TOOLS
    ]

    def ask(messages: Any) -> Message:
        done = client.chat.completions.create(model=options.model, messages=messages, tools=tools)
        return done.choices[0].message.model_dump(exclude_none=True)

    policy = policylab.load_policy(Path(__file__).with_name("airline.toml"))
    answer(policy, messages := [{"role": "user", "content": options.message}], ask)
    print(messages[-1].get("content"))
    card = policy.score_conversation(messages)
    tried = ", ".join(each.check for each in card.failed) or "nothing"
    print(f"The model tried to break: {tried}.", file=sys.stderr)


if __name__ == "__main__":
    main()
