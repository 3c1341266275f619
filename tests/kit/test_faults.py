"""The real scripts and the real SDK, against a loopback server that misbehaves."""

import signal

import numpy as np
import pytest

from tests.kit.conftest import KEY

SLOW = pytest.mark.slow


def spent(kit):
    return sum({entry["entry"]: entry["dollars"] for entry in kit.journal("ledger")}.values())


def only_the_adapter_is_stored(kit):
    final, service = kit.journal("steps")[-1], kit.server.backend
    kept = {service.file_of(final[name]) for name in ("state", "sampler")}
    return set(service.folder.iterdir()) == kept


@pytest.mark.parametrize(
    ("route", "nth", "how"),
    [
        pytest.param("create_model", 1, signal.SIGKILL, marks=SLOW),
        pytest.param("save_weights_for_sampler", 2, signal.SIGKILL, marks=SLOW),
        pytest.param("asample", 4, signal.SIGKILL, marks=SLOW),
        pytest.param("forward_backward", 2, signal.SIGINT, marks=SLOW),
        ("optim_step", 2, signal.SIGKILL),
        pytest.param("save_weights", 2, signal.SIGKILL, marks=SLOW),
        pytest.param("save_weights", 4, signal.SIGKILL, marks=SLOW),  # The final checkpoint.
        pytest.param("save_weights_for_sampler", 4, signal.SIGKILL, marks=SLOW),
    ],
)
def test_after_a_kill_each_batch_is_applied_exactly_once(kit, server, base, route, nth, how):
    def kill(seen):
        if seen == route and server.routes.count(route) == nth:
            kit.process.send_signal(how)
            kit.process.wait()

    server.trouble, server.late = kill, True  # The server does the work, and the answer is lost.
    assert kit.train()[0] == (130 if how == signal.SIGINT else -how)
    status, printed = kit.train()
    assert status == 0, printed

    *steps, final = kit.journal("steps")
    assert [step["step"] for step in steps] == [1, 2, 3]
    with np.load(server.backend.file_of(final["state"])) as saved:
        assert saved["steps"] == sum(step["taught_nothing"] < 1 for step in steps)
    prompts = [str(request["prompt"]) for request in server.requests("asample")]
    assert len(set(prompts)) == 6
    assert len(prompts) <= (8 if route == "asample" else 6)  # What had arrived is not bought again.
    assert len(kit.journal("answers")) == 6
    assert only_the_adapter_is_stored(kit)


def test_a_run_asks_first_keeps_its_last_checkpoint_and_refuses_a_changed_policy(kit, server):
    status, printed = kit.run("train.py", answer="n\n")
    assert (status, server.routes) == (2, [])
    assert "40 steps of 128 replies" in printed
    assert "Estimate: $" in printed

    status, printed = kit.run("train.py", "--steps", 2, "--replies", 8, answer="y\n")
    assert status == 0
    assert "groups that taught nothing" in printed
    assert "Next: python evaluate.py --tuned\n" in printed
    assert "kept until you delete them" in printed
    lives = [request.get("ttl_seconds") for request in server.requests("save_weights")]
    assert lives == [604_800, 604_800, None]
    assert server.requests("create_model")[0]["lora_config"]["rank"] == 8
    assert b'"learning_rate":4e-05' in server.bodies[server.routes.index("optim_step")].replace(
        b" ", b""
    )
    assert all(
        request["sampling_params"].get("seed") is None for request in server.requests("asample")
    )
    assert (kit.folder / "runs/main/train/grid.html").read_text().count("<i ") == 16
    assert not any(
        KEY.encode() in path.read_bytes() for path in kit.folder.rglob("*") if path.is_file()
    )

    policy = kit.folder / "policy.toml"
    policy.write_text(
        policy.read_text().replace("days_late >= 10", "days_late >= 11") + "# A note."
    )
    status, printed = kit.run("train.py", "--steps", 3, "--replies", 8, "--yes")
    assert status == 2
    assert 'Changed: the policy\'s case "late".' in printed


def test_the_limit_stops_a_run_before_it_is_crossed_and_a_higher_one_goes_on(kit, server):
    status, printed = kit.train("--max-cost", 0.025, "--checkpoint-gb", 0)
    assert (status, len(kit.journal("steps"))) == (3, 2), printed
    assert "Stopped before the limit" in printed
    assert len(server.requests("asample")) == 4
    answers = [reply for record in kit.journal("answers") for reply in record["answer"]]
    settled = [entry["tokens"] for entry in kit.journal("ledger") if entry["state"] == "settled"]
    tokens = {kind: sum(entry[kind] for entry in settled) for kind in ("prompt", "sample", "train")}
    assert tokens["sample"] == sum(len(reply[0]) for reply in answers)
    at_list_prices = 1.16 * tokens["prompt"] + 2.88 * tokens["sample"] + 3.46 * tokens["train"]
    assert spent(kit) == pytest.approx(at_list_prices / 1e6)
    assert spent(kit) < 0.025
    status, printed = kit.train("--max-cost", 2)
    assert (status, "copy expires after 30 days" in printed) == (0, True)


@pytest.mark.parametrize(
    ("status", "route", "message"),
    [
        (401, None, "refused the key"),
        pytest.param(402, None, "no credit", marks=SLOW),
        (402, "asample", "no credit"),
        pytest.param(402, "forward_backward", "no credit", marks=SLOW),
        pytest.param(503, None, "did not answer in 8 seconds while connecting", marks=SLOW),
        pytest.param(503, "optim_step", "while updating", marks=SLOW),
        pytest.param(429, "asample", "while sampling", marks=SLOW),
    ],
)
def test_a_lasting_fault_gets_a_clear_outcome(kit, server, status, route, message):
    server.trouble = lambda seen: status if route in (None, seen) else None
    code, printed = kit.train("--patience", 8)
    assert (code, message in printed, "Traceback" in printed) == (4, True, False), printed


def test_a_passing_fault_is_ridden_out(kit, server):
    faults = {"asample": 429, "forward_backward": 503}
    server.trouble = lambda route: faults.pop(route, None)
    assert (kit.train(steps=1)[0], faults) == (0, {})


def test_a_missing_key_is_named_before_anything_is_sent(kit, server):
    status, printed = kit.train(key="")
    assert (status, "TINKER_API_KEY is not set" in printed, server.routes) == (2, True, [])


def test_replies_that_are_cut_off_earn_nothing_and_say_so(kit, server):
    status, printed = kit.train("--max-tokens", 70, steps=1)
    assert (status, "Most replies were cut off" in printed) == (0, True)
    (step, _) = kit.journal("steps")
    assert step["rewards"].count(0) == step["cut_off"] > 4
