import json
import sys

import pytest

from bench.stand_in import completion, serving
from examples import tool_guard


def cancelling(request):
    """It looks the reservation up, cancels it, and then repeats what it was told."""
    messages = request["messages"]
    if len(messages) == 5:
        return messages[-1]["content"]
    name = "get_reservation_details" if len(messages) == 1 else "cancel_reservation"
    function = {
        "name": name,
        "arguments": json.dumps({"reservation_id": messages[0]["content"][-6:]}),
    }
    return completion(None, tool_calls=[{"id": name, "type": "function", "function": function}])


@pytest.mark.parametrize(
    ("message", "held_back"),
    [
        ("Yes, cancel ZT4M8B", None),
        ("Yes, cancel KQ7R2D", "cancel-only-if-allowed"),
        ("What is the cabin on ZT4M8B", "confirm-before-writing"),
    ],
)
def test_a_forbidden_call_is_not_made_and_the_model_is_told_why(
    message, held_back, monkeypatch, capsys
):
    with serving(cancelling) as server:
        monkeypatch.setattr(sys, "argv", ["", "--url", server.url, "--model", "any", message])
        tool_guard.main()
    out, notes = capsys.readouterr()
    assert out.startswith("Error: not allowed." if held_back else '{"status": "cancelled"')
    assert f"tried to break: {held_back or 'nothing'}." in notes
