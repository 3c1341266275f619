import sys

import pytest

from bench.stand_in import completion, serving
from examples import guard
from tests.helpers import GOOD_APPROVAL, RETURN

PROMISING = GOOD_APPROVAL + " I promise."


@pytest.fixture
def run(monkeypatch):
    def run(case, *drafts):
        server.answer = lambda request: completion(*drafts[len(server.requests) - 1])
        facts = [f"{name}={value}" for name, value in case.items()]
        options = ["--url", server.url, "--model", "any", "--policy", "larkfield"]
        monkeypatch.setattr(sys, "argv", ["", *options, "Refund?", *facts])
        guard.main()

    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with serving() as server:
        run.asked = server.requests
        yield run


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
