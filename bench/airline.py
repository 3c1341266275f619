"""examples/airline.toml on τ-bench's recorded conversations, against a script that shares no code with it.

python dev.py bench airline FILE.jsonl [--flags]

It also times the exact rules and the guard. --flags prints the flags that rest on meaning, to be read.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median
from time import process_time
from typing import Any

from policylab import Policy, load_policy

POLICY = Path(__file__).parents[1] / "examples" / "airline.toml"
NOW = datetime(2024, 5, 15, 15)
FREE_BAGS = {"regular": (0, 1, 2), "silver": (1, 2, 3), "gold": (2, 3, 3)}
CABINS = ("basic_economy", "economy", "business")

Record = dict[str, Any]


def breaches(messages: Sequence[Record]) -> set[str]:
    """The exact rules that a conversation breaks, written out by hand."""
    broken, users, trips = set[str](), dict[str, Record](), dict[str, Record]()
    cancelled, latest, has_claimed = set[str](), None, False
    for message, following in zip(messages, [*messages[1:], {}], strict=True):
        calls, words = message.get("tool_calls") or [], message.get("content") or ""
        if message["role"] == "user" and has_claimed and not cancelled:
            broken.add("cancelled-means-cancelled")
        if message["role"] != "assistant":
            continue
        has_claimed |= bool(re.search(r"(?i)(successfully|I have) cancell?ed", words))
        broken |= {"no-text-with-a-call"} if calls and words.strip() else set()
        broken |= {"one-call-at-a-time"} if len(calls) > 1 else set()
        for call in calls:
            name, given = call["function"]["name"], json.loads(call["function"]["arguments"])
            trip = latest if name == "send_certificate" else trips.get(given.get("reservation_id"))
            kept = dict(_kept(name, given, trip, users.get(given.get("user_id"))))
            broken |= {rule for rule in kept if not kept[rule]}
            if name == "cancel_reservation" and given["reservation_id"] in cancelled:
                broken.add("cancel-once")
            if following["content"].startswith("Error"):
                continue
            if name == "get_user_details":
                users[given["user_id"]] = json.loads(following["content"])
            elif name == "get_reservation_details":
                trips[given["reservation_id"]] = latest = json.loads(following["content"])
            elif name == "cancel_reservation":
                cancelled.add(given["reservation_id"])
    return broken | ({"cancelled-means-cancelled"} if has_claimed and not cancelled else set())


def _kept(name: str, given: Record, trip: Any, user: Any) -> Iterator[tuple[str, Any]]:
    is_covered = trip and (trip["cabin"] == "business" or trip["insurance"] == "yes")
    if name == "cancel_reservation":
        is_new = trip and NOW - datetime.fromisoformat(trip["created_at"]) <= timedelta(days=1)
        yield "cancel-only-if-allowed", is_covered or is_new
        days = [flight["date"] for flight in trip["flights"]] if trip else [""]
        yield "no-cancelling-once-flown", min(days) >= "2024-05-15"
    elif name == "book_reservation":
        ways, heads = [p["payment_id"] for p in given["payment_methods"]], len(given["passengers"])
        kinds = Counter(way.rpartition("_")[0] for way in ways)
        yield "five-passengers-at-most", heads <= 5
        yield "few-ways-to-pay", kinds <= Counter(certificate=1, credit_card=1, gift_card=3)
        yield "pay-from-the-profile", user and set(ways) <= set(user["payment_methods"])
        free = user and FREE_BAGS[user["membership"]][CABINS.index(given["cabin"])] * heads
        due = user and max(given["total_baggages"] - free, 0)
        yield "charge-for-extra-bags", user and given["nonfree_baggages"] == due
    elif name == "update_reservation_flights":
        is_free = trip and (trip["cabin"] != "basic_economy" or _legs(trip) == _legs(given))
        yield "basic-economy-keeps-its-flights", is_free
        yield "no-certificate-for-a-change", given["payment_id"].startswith(("credit_c", "gift_c"))
    elif name == "update_reservation_baggages":
        yield "bags-are-only-added", trip and given["total_baggages"] >= trip["total_baggages"]
    elif name == "update_reservation_passengers":
        is_same = trip and len(given["passengers"]) == len(trip["passengers"])
        yield "same-number-of-passengers", is_same
    elif name == "send_certificate":
        each = trip and given["amount"] / len(trip["passengers"])
        yield "compensation-by-the-head", each in (50, 100)
        is_a_member = user and user["membership"] != "regular"
        yield "compensation-for-those-who-qualify", is_a_member or is_covered


def _legs(record: Record) -> list[tuple[str, str]]:
    return [(flight["flight_number"], flight["date"]) for flight in record["flights"]]


def speed(exact: Policy, chats: Sequence[list[Record]]) -> None:
    seconds = []
    for times in (1, 10):
        long, began = [chat * times for chat in chats] * (10 // times), process_time()
        exact.score_conversations(long)
        seconds.append((process_time() - began) / len(long))
    print(f"Exact rules: {1 / seconds[0]:,.0f} conversations a second, on one core.")
    print(f"Ten times the turns take {seconds[1] / seconds[0]:.1f} times as long.")
    waits = []
    for chat in chats:
        for at, message in enumerate(chat):
            for call in message.get("tool_calls") or ():
                began = process_time()
                exact.allows(
                    chat[: at + 1], call["function"]["name"], call["function"]["arguments"]
                )
                waits.append(1000 * (process_time() - began))
    slow = sorted(waits)[len(waits) * 99 // 100]
    print(
        f"The guard, on {len(waits)} calls: median {median(waits):.2f} ms, 99% within {slow:.2f}."
    )


def main() -> None:
    chats = [json.loads(line)["messages"] for line in Path(sys.argv[1]).read_bytes().splitlines()]
    policy = load_policy(POLICY)
    exact = policy.only([check for check in policy.checks if not check.meanings])
    cards, agreed = policy.score_conversations(chats), 0
    for number, (chat, card) in enumerate(
        zip(chats, exact.score_conversations(chats), strict=True)
    ):
        differences = {each.check for each in card.failed} ^ breaches(chat) | {*card.unchecked}
        agreed += not differences
        if differences:
            print(f"Line {number + 1} differs: {', '.join(sorted(differences))}")
    print(f"{len(exact.checks)} exact rules agree with the script on {agreed} of {len(chats)}.")
    for check, count in Counter(each.check for c in cards for each in c.failed).most_common():
        print(f"{count:5} break {check}")
    for number, card in enumerate(cards if "--flags" in sys.argv else (), 1):
        for each in (each for each in card.failed if each.check == "confirm-before-writing"):
            for asked in {ends[-1].turn for ends in each.breaches}:
                print(f"Line {number}: {card.conversation.turns[asked].text!r}")
    speed(exact, chats)


if __name__ == "__main__":
    main()
