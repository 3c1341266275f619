"""What the kit says of the service's answers, through the real SDK."""

import os
import shlex

import pytest
from tinker import types

from policylab.engine.vocabulary import REPLY
from policylab.kit.backends.tinker.clients import to_tinker
from policylab.kit.backends.tinker.credentials import NO_KEY_NEEDED, Credentials, credentials_for
from policylab.kit.backends.tinker.options import next_command, parser_for
from policylab.kit.backends.tinker.rehearsal.small import MODEL, SmallRenderer
from policylab.kit.backends.tinker.service import Service
from policylab.kit.core.backend import BackendError
from policylab.kit.core.datums import Datum
from policylab.scorer.errors import InputError
from tests.kit.conftest import KEY


@pytest.fixture
def service(server, monkeypatch):
    monkeypatch.setenv("TINKER_TELEMETRY", "0")
    monkeypatch.setenv("TINKER_BASE_URL", server.url)
    monkeypatch.setenv("TINKER_API_KEY", KEY)
    service = Service(Credentials(server.url, KEY), 60)
    yield service
    server.answers.clear()
    service.close()


def learner(service, model=MODEL):
    return service.result(lambda: service.client.create_lora_training_client(model, 1), "creating")


def test_the_servers_warning_is_shown_without_the_key(service, server, capsys):
    warning = {"session_id": "s", "warning_message": f"{KEY} is about to expire"}
    server.answers["create_session"] = 200, warning
    learner(service)
    assert "Tinker: [key] is about to expire" in capsys.readouterr().err


def test_a_refusal_keeps_its_reason_and_does_not_blame_the_key(service, server):
    server.answers["create_model"] = 403, {"detail": "no access to this model"}
    with pytest.raises(BackendError, match="no access to this model") as refusal:
        learner(service)
    assert "TINKER_API_KEY" not in str(refusal.value)


def test_a_server_of_another_protocol_is_bad_input_and_not_an_outage(service, server):
    server.trouble = lambda route: 404
    with pytest.raises(InputError, match="does not speak Tinker's protocol"):
        learner(service)


def test_a_request_that_is_still_queued_is_called_that(service, server, capsys):
    assert parser_for("").parse_args([]).patience == 120 * 60
    sampler = service.result(lambda: service.client.create_sampling_client(base_model=MODEL), "")
    mark = server.backend.bench.base.vocabulary.ids[REPLY]
    server.answers["retrieve_future"] = 408, {"queue_state": "paused_capacity"}
    service.patience, prompt = 2, types.ModelInput.from_ints([mark])
    with pytest.raises(BackendError, match=r"still in its queue\. A higher --patience"):
        service.result(lambda: sampler.sample(prompt, 1, types.SamplingParams(max_tokens=1)), "")
    assert "running short on capacity" in capsys.readouterr().err


def test_at_temperature_zero_the_rehearsal_writes_one_whole_reply(service, base, larkfield):
    sampler = service.result(lambda: service.client.create_sampling_client(base_model=MODEL), "")
    renderer, greedy = SmallRenderer(base), types.SamplingParams(max_tokens=200, temperature=0)
    prompt = types.ModelInput.from_ints(renderer.prompt(larkfield.messages(larkfield.cases(1)[0])))
    replies = service.result(lambda: sampler.sample(prompt, 3, greedy), "").sequences
    (text,) = {renderer.reply(each.tokens) for each in replies}
    assert len(text.split()) > 20


def test_the_small_model_reads_a_case_alike_in_either_order(base):
    facts, message = (
        "kind: late\ncustomer: Wendy\ndays_late: 12",
        "message: Where is it?\nStill waiting.",
    )
    first, second = (
        SmallRenderer(base).prompt([{"role": "user", "content": "\n".join(parts)}])
        for parts in ((facts, message), (message, facts))
    )
    assert first == second
    assert base.vocabulary.ids["12"] in first


def test_the_rehearsal_refuses_what_the_service_would(service, server):
    def refused(reason, submit):
        with pytest.raises(BackendError, match=reason):
            service.result(submit, "")

    client, sdk = learner(service), service.client
    refused("no model called", lambda: sdk.create_lora_training_client("no/such-model", 1))
    refused("no model called", lambda: sdk.create_sampling_client(base_model="no/such-model"))
    refused("an hour", lambda: learner(service).save_state("brief", ttl_seconds=1))
    weights = service.result(lambda: client.save_weights_for_sampler("one"), "").path
    refused("already", lambda: client.save_weights_for_sampler("one"))
    refused("no optimiser", lambda: sdk.create_training_client_from_state_with_optimizer(weights))
    for column in ("weights", "target_tokens"):
        datum = to_tinker(Datum([5, 6], [7, 8], [1.0, 1.0]))
        datum.loss_fn_inputs[column] = to_tinker(Datum([5], [7], [1.0])).loss_fn_inputs[column]
        refused("as long", lambda d=datum: learner(service).forward_backward([d], "cross_entropy"))


def test_a_hint_keeps_the_run_the_server_and_the_limit_that_it_came_from():
    parser = parser_for("")
    parser.add_argument("--cases")
    given = shlex.split("--rehearse --run r1 --max-cost 2.5 --prices 1.0,2.0,3.0 --cases 'a b.csv'")
    hint = next_command(parser.parse_args([*given, "--yes"]), "evaluate.py --tuned", "cases")
    assert shlex.split(hint) == ["python", "evaluate.py", "--tuned", *given]
    assert next_command(parser.parse_args([]), "train.py") == "python train.py"


@pytest.mark.parametrize(
    ("given", "paired", "key"),
    [
        (None, None, KEY),
        ("https://tinker.thinkingmachines.dev/services/tinker-prod", None, KEY),
        (None, "http://own.test:8000", KEY),
        ("http://own.test:8000/", "http://own.test:8000", KEY),
        ("http://own.test:8001", "http://own.test:8000", NO_KEY_NEEDED),
        ("http://own.test:8000", None, NO_KEY_NEEDED),
        ("http://tinker.thinkingmachines.dev", None, NO_KEY_NEEDED),
        ("https://tinker.thinkingmachines.dev.other.test", None, NO_KEY_NEEDED),
    ],
)
def test_tinkers_key_is_chosen_only_for_the_server_it_was_given_for(
    monkeypatch, given, paired, key
):
    """No client is made, so nothing is sent."""
    others = {"TINKER_CREDENTIAL_CMD": "echo a-token", "CLOUDFLARE_ACCESS_CLIENT_SECRET": "secret"}
    ours = {"TINKER_API_KEY": KEY, "TINKER_BASE_URL": paired or ""}
    monkeypatch.setattr(os, "environ", ours | others)
    assert credentials_for(given).key == key
    assert bool(others.keys() & os.environ.keys()) == (key == KEY)


def test_another_server_gets_only_the_key_that_was_named_for_it(kit, server, monkeypatch):
    seen, handler = [], server.RequestHandlerClass
    answer = handler.do_POST
    monkeypatch.setattr(handler, "do_POST", lambda it: (seen.append(str(it.headers)), answer(it)))
    server.trouble = lambda route: 401
    status, printed = kit.train(
        *("--base-url", server.url),
        TINKER_BASE_URL=f"{server.url}/".replace("127.0.0.1", "localhost"),
        POLICYLAB_BASE_URL_KEY="tml-for-my-server",
        CLOUDFLARE_ACCESS_CLIENT_SECRET="for-the-gateway",
    )
    assert (status, "Check POLICYLAB_BASE_URL_KEY" in printed) == (4, True), printed
    sent = "".join(seen)
    assert ("tml-for-my-server" in sent, KEY in sent, "gateway" in sent) == (True, False, False)
