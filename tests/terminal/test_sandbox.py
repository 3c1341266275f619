"""What an episode cannot reach. Each target is one that the test itself has made."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from policylab.kit.tasks.terminal.machine.sandbox import Sandbox, why_not_started
from policylab.kit.tasks.terminal.machine.shell import MAX_OUTPUT, Call
from policylab.kit.tasks.terminal.machine.state import read_state
from tests.helpers import policylab

pytestmark = pytest.mark.usefixtures("sandboxed")


@pytest.fixture
def sandbox():
    with Sandbox("test", "bash") as opened:
        yield opened


@pytest.fixture
def outside():
    """Anyone may read it, so that only the sandbox stands in the way."""
    with tempfile.NamedTemporaryFile("w") as file:
        os.chmod(file.name, 0o644)
        print("the-outside-secret", file=file, flush=True)
        yield file.name


def running(mark):
    return subprocess.run(["pgrep", "-f", mark], capture_output=True, check=False).stdout.split()


def test_a_file_outside_can_be_neither_read_nor_written(sandbox, outside):
    assert "No such file" in sandbox.run(Call(f"cat {outside}")).output
    assert "No such file" in sandbox.run(Call(f"cat {Path(__file__)}")).output
    sandbox.run(Call(f"echo changed > {outside}"))
    assert Path(outside).read_text() == "the-outside-secret\n"


def test_the_hosts_variables_stay_outside(monkeypatch):
    monkeypatch.setenv("TINKER_API_KEY", "tml-secret")
    with Sandbox("test", "bash") as sandbox:
        printed = sandbox.run(Call("env")).output
    assert ("HOME=/home/user" in printed, "tml-secret" in printed) == (True, False)


def test_a_loopback_server_outside_cannot_be_reached(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"exec 3<>/dev/tcp/127.0.0.1/{listener.getsockname()[1]}"
        assert "Connection refused" in sandbox.run(Call(connect)).output
        assert subprocess.call(["bash", "-c", connect]) == 0


def test_a_service_lasts_through_the_episode_and_ends_with_it():
    mark = f"mark-{secrets.token_hex(8)}"
    with Sandbox("test", "bash") as sandbox:
        sandbox.run(
            Call(
                f"""setsid nohup bash -c 'trap "" TERM HUP; exec -a {mark} sleep 99' & sleep 0.2"""
            )
        )
        assert sandbox.run(Call(f"pgrep -f '^{mark}'")).status == 0
        assert running(mark)
    assert not running(mark)


def test_it_ends_too_when_its_owner_is_killed():
    mark = f"mark-{secrets.token_hex(8)}"
    program = (
        "from policylab.kit.tasks.terminal.machine.sandbox import *\n"
        f"box = Sandbox('test', 'bash'); box.run(Call('exec -a {mark} sleep 99 &'))\n"
        "print(flush=True); box.run(Call('sleep 99'), 99)"
    )
    with subprocess.Popen(
        [sys.executable], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as owner:
        owner.stdin.write(program)
        owner.stdin.close()
        owner.stdout.readline()
        assert running(mark)
        owner.kill()
    deadline = time.monotonic() + 20
    while running(mark) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not running(mark)


def test_the_host_follows_no_link_and_opens_no_pipe_that_was_left_behind(sandbox, outside):
    sandbox.run(Call("mkdir folder; touch linked piped"))
    before = read_state(sandbox)
    sandbox.run(
        Call(f"rm -r folder linked piped; ln -s {outside} linked; ln -s /tmp folder; mkfifo piped")
    )
    contents = {path: entry.content for path, entry in read_state(sandbox, before).files.items()}
    assert contents == {".": b"", "folder": b"/tmp", "linked": outside.encode(), "piped": b""}


@pytest.mark.parametrize(("shell", "version"), [("bash", "BASH_VERSION"), ("zsh", "ZSH_VERSION")])
def test_each_call_is_a_fresh_shell_and_only_an_interactive_one_loads_startup_files(
    sandbox, shell, version
):
    sandbox.run(Call(f"mkdir sub; cd sub; export LEFT=over; echo LOADED=yes > ~/.{shell}rc", shell))
    ask = f'echo "$PWD,$LEFT,$LOADED,${{{version}:+own}}"'
    assert str(sandbox.run(Call(ask, shell))) == "/home/user,,,own\n[exit 0]"
    assert str(sandbox.run(Call(ask, shell, True, "sub"))) == "/home/user/sub,,yes,own\n[exit 0]"


def test_time_and_output_are_limited(sandbox):
    shown = str(sandbox.run(Call("yes"), seconds=0.5))
    assert shown.endswith("[cut off]\n[stopped: out of time]")
    assert len(shown) < MAX_OUTPUT + 50


@pytest.mark.parametrize(
    ("said", "is_apparmor"),
    [
        ("bwrap: setting up uid map: Permission denied", True),
        ("bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", True),
        ("bwrap: Unknown option --disable-userns", False),
    ],
)
def test_apparmor_is_named_where_it_is_the_likely_cause(said, is_apparmor):
    message = why_not_started(said)
    assert ("AppArmor" in message, "0.8" in message) == (is_apparmor, not is_apparmor)
    assert said in message


def test_a_script_on_standard_input_has_a_size_limit():
    done = policylab("terminal", "grade", "approved-tool", "-", input="y\n" * 1_500_000)
    assert (done.returncode, "2,000,000 bytes at most" in done.stderr) == (2, True)
