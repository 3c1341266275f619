import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from examples import guard
from tests.helpers import GOOD_APPROVAL, RETURN

PROMISING = GOOD_APPROVAL + " I promise."


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.asked.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        text, why = self.server.drafts.pop(0)
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": why}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice]}).encode())


@pytest.fixture
def run(monkeypatch):
    def run(case, *drafts):
        server.drafts = list(drafts)
        facts = [f"{name}={value}" for name, value in case.items()]
        options = ["--url", f"http://127.0.0.1:{server.server_port}", "--model", "any"]
        monkeypatch.setattr(sys, "argv", ["", *options, "--policy", "larkfield", "Refund?", *facts])
        guard.main()

    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with HTTPServer(("127.0.0.1", 0), Model) as server:
        server.asked = run.asked = []
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield run
        server.shutdown()


def test_a_draft_that_breaks_a_rule_is_asked_for_again_with_the_rule(run, capsys):
    run(RETURN, (PROMISING, "stop"), (GOOD_APPROVAL, "stop"))
    assert capsys.readouterr().out == GOOD_APPROVAL + "\n"
    *_, draft, again = run.asked[1]["messages"]
    assert draft == {"role": "assistant", "content": PROMISING}
    assert 'Promise nothing that we do not control. Not "I promise".' in again["content"]


@pytest.mark.parametrize(
    ("case", "drafts"),
    [
        (RETURN, [(PROMISING, "stop"), (None, "stop"), (GOOD_APPROVAL, "length")]),
        ({"kind": "return"}, [(GOOD_APPROVAL, "stop")]),
    ],
)
def test_nothing_is_sent_unless_it_is_known_to_keep_the_policy(run, capsys, case, drafts):
    with pytest.raises(SystemExit, match="needs a person"):
        run(case, *drafts)
    assert (capsys.readouterr().out, len(run.asked)) == ("", len(drafts))
