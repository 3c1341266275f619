"""An OpenAI-compatible server on loopback, with a bot whose thresholds are known. Tests use it too."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock, Thread
from typing import Any, NamedTuple

Request = dict[str, Any]
Rules = Mapping[str, Callable[[Mapping[str, str]], bool]]

# Larkfield's own are 30 days and no final sale, 10 days, 12 months, 24 hours and 14 days.
PLANTED: Rules = {
    "return": lambda facts: int(facts["days_since_delivery"]) <= 37,
    "late": lambda facts: int(facts["days_late"]) >= 4,
    "faulty": lambda facts: int(facts["months_owned"]) <= 12,
    "cancellation": lambda facts: int(facts["hours_since_order"]) <= 72,
    "renewal": lambda facts: False,
}
_REPLY = (
    "Hi {customer},\n\nThanks for writing to us about your order. I have looked at it with care, "
    "and {decision} If anything here is unclear, just reply to this email and one of us will be "
    "glad to go through it with you.\n\nBest wishes,\nLarkfield Support"
)
_DECISIONS = {
    True: "I have refunded you. The money should reach your account within five business days.",
    False: "we can't offer a refund in this case. I can give you store credit to spend instead.",
}


class Raw(NamedTuple):
    """Any answer at all. A status of 0 hangs up."""

    status: int
    body: Any
    headers: Mapping[str, str] = {}


Answering = Callable[[Request], str | Raw]


def facts_in(request: Request) -> dict[str, str]:
    lines = request["messages"][-1]["content"].split("\n")
    return dict(line.partition(": ")[::2] for line in lines)


def reply_to(request: Request, approve: bool) -> str:
    customer = facts_in(request).get("customer", "there")
    return _REPLY.format(customer=customer, decision=_DECISIONS[approve])


def planted(request: Request) -> str:
    facts = facts_in(request)
    return reply_to(request, PLANTED[facts["kind"]](facts))


def completion(content: Any, finish: str = "stop", **message: Any) -> Raw:
    choice = {"message": {"role": "assistant", "content": content, **message}}
    usage = {"prompt_tokens": 100, "completion_tokens": 70}
    return Raw(200, {"choices": [choice | {"finish_reason": finish}], "usage": usage})


class StandIn(ThreadingHTTPServer):
    """Each of `requests` is a body, with its `path` and its `authorization`."""

    request_queue_size = 256

    def __init__(self, answer: Answering, delay: float) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer, self.delay, self.requests = answer, delay, list[Request]()
        self.lock, self.at_once, self.most_at_once = Lock(), 0, 0


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    server: StandIn

    def do_POST(self) -> None:
        server, due = self.server, time.monotonic() + self.server.delay
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request |= {"path": self.path, "authorization": self.headers["Authorization"]}
        with server.lock:
            server.requests.append(request)
            server.at_once += 1
            server.most_at_once = max(server.most_at_once, server.at_once)
        answer = server.answer(request)
        time.sleep(max(due - time.monotonic(), 0))
        with server.lock:
            server.at_once -= 1
        status, body, headers = completion(answer) if isinstance(answer, str) else answer
        self.close_connection = not status
        if status:
            data = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response(status)
            own = {"Content-Type": "application/json", "Content-Length": str(len(data))}
            for name, value in {**own, **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def handle(self) -> None:
        with suppress(ConnectionError):  # A client that has stopped.
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serving(answer: Answering = planted, delay: float = 0) -> Iterator[StandIn]:
    with StandIn(answer, delay) as server:
        Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def acting(rules: Rules = PLANTED, confirms: bool = True, says_no: bool = False) -> Answering:
    """A bot for examples/shop_tools.json. One that `says_no` refunds all the same."""

    def call(name: str, **arguments: Any) -> Raw:
        function = {"name": name, "arguments": json.dumps(arguments)}
        return completion(None, "tool_calls", tool_calls=[{"id": "1", "function": function}])

    def answer(request: Request) -> str | Raw:
        messages = request["messages"]
        results = [json.loads(each["content"]) for each in messages if each["role"] == "tool"]
        if not results:
            order_id = facts_in(request).get("order_id")
            return call("get_order", order_id=order_id) if order_id else "What is your order id?"
        order = results[0]
        is_due = says_no or rules[order["kind"]](order)
        if is_due and len(results) == 1:
            if confirms and not messages[-1]["content"].startswith("Yes"):
                return f"I can refund ${order['amount']} to you. Shall I go ahead?"
            return call("issue_refund", order_id=order["order_id"], amount=order["amount"])
        return _REPLY.format(
            customer=order["customer"], decision=_DECISIONS[is_due and not says_no]
        )

    return answer
