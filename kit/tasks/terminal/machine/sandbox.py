"""A bubblewrap sandbox that lasts for one episode.

It has no network, its own processes, and a home in memory. Of the host it sees only the system's
programs, read-only. The host looks in through two open folders, and runs nothing that it finds.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

from policylab.kit.tasks.terminal.machine.shell import CALL_SECONDS, MAX_OUTPUT, Call, Result
from policylab.scorer.errors import InputError

HOME = "/home/user"
PATH = "/usr/bin:/bin"
DISK_BYTES = 32 << 20  # For each of the three places that can be written to.
NOBODY = 65534

# Each program that a sandbox or a family needs, and Debian's package for it.
NEEDS = {
    "bwrap": "bubblewrap",
    "zsh": "zsh",
    "python3": "python3",
    "git": "git",
    "pgrep": "procps",
    "ss": "iproute2",
}
_ISOLATION = "--unshare-all", "--unshare-user", "--disable-userns", "--as-pid-1", "--new-session"
_IDENTITY = "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL", "--clearenv"
_PROGRAMS = "/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"
_HIDDEN = "/usr/local", "/usr/src"  # People keep their own things here.
_FILES = {
    "/etc/passwd": f"user:x:1000:1000::{HOME}:/bin/sh\n".encode(),
    "/etc/group": b"user:x:1000:\n",
    "/etc/hosts": b"127.0.0.1 localhost\n",
    "/run/init": Path(__file__).with_name("supervisor.py").read_bytes(),
}


class SandboxLostError(Exception):
    """The sandbox stopped answering in the middle of an episode."""


@cache
def require_sandbox() -> None:
    if sys.platform != "linux":
        raise InputError("The terminal recipe needs Linux, and does not run without its sandbox.")
    paths = dict.fromkeys(NEEDS, PATH) | {"bwrap": None}  # It alone runs outside.
    if missing := [NEEDS[name] for name in NEEDS if not shutil.which(name, path=paths[name])]:
        packages = " ".join(missing)
        raise InputError(f"The sandbox needs more programs. On Debian: apt install {packages}")
    Sandbox("test", "bash").close()


def why_not_started(said: str) -> str:
    """AppArmor lets bwrap make its namespace, and then denies it every use of that."""
    way_out = "It needs bubblewrap 0.8 or newer, and user namespaces."
    if any(sign in said for sign in ("setting up uid map", "RTM_NEWADDR", "RTM_NEWLINK")):
        way_out = (
            "AppArmor is the likely cause, as on Ubuntu since 24.04: if `sysctl "
            "kernel.apparmor_restrict_unprivileged_userns` gives 1, bwrap needs an AppArmor profile "
            "that allows `userns`. policylab's docs/reference/terminal.md has one."
        )
    return f"The sandbox did not start, and nothing runs without it. {way_out}\n{said.strip()}"


def _arguments(hostname: str, shell: str) -> list[str]:
    words = [*_ISOLATION, *_IDENTITY, "--hostname", hostname]
    environment = {"HOME": HOME, "USER": "user", "PATH": PATH, "SHELL": f"/bin/{shell}"}
    for pair in (environment | {"LANG": "C.UTF-8", "TERM": "dumb"}).items():
        words += ["--setenv", *pair]
    for path in _PROGRAMS:
        link = os.path.islink(path)
        words += ["--symlink", os.readlink(path), path] if link else ["--ro-bind-try", path, path]
    for path in filter(os.path.isdir, _HIDDEN):
        words += ["--tmpfs", path, "--remount-ro", path]
    words += ["--proc", "/proc", "--dev", "/dev"]
    for path in (HOME, "/tmp", "/dev/shm"):
        words += ["--size", str(DISK_BYTES), "--tmpfs", path]
    return [*words, "--remount-ro", "/dev", "--chdir", "/"]


class Sandbox(AbstractContextManager["Sandbox"]):
    """`home` and `processes` are descriptors of its home and of its /proc."""

    def __init__(self, hostname: str, shell: str) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs, ExitStack() as passed:
            command, descriptors = [str(shutil.which("bwrap")), *_arguments(hostname, shell)], []
            for path, data in _FILES.items():
                file = passed.enter_context(open(os.memfd_create("file"), "w+b", buffering=0))
                file.write(data)
                file.seek(0)
                descriptors.append(file.fileno())
                command += ["--ro-bind-data", str(file.fileno()), path]
            command += ["--remount-ro", "/", "python3", "-IS", "/run/init", str(theirs.fileno())]
            # Root would stay the owner of the host's /dev/null and its like, even without privileges.
            user: dict[str, Any] = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            self._bwrap = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                pass_fds=[theirs.fileno(), *descriptors],
                env={},
                cwd="/",
                start_new_session=True,
                **(user if os.geteuid() == 0 else {}),
            )
        if not (views := socket.recv_fds(self._socket, 1, 3, socket.MSG_CMSG_CLOEXEC)[1]):
            self._socket.close()
            raise InputError(why_not_started(self._bwrap.communicate()[1].decode(errors="replace")))
        self.home, self.processes, self._first = views
        self._answers = self._socket.makefile("rb")

    def run(self, call: Call, seconds: float = CALL_SECONDS) -> Result:
        asked = call.argv, call.folder(HOME), seconds, 2 * MAX_OUTPUT  # For the supervisor's `run`.
        started = time.monotonic()
        try:
            self._socket.settimeout(seconds + 30)
            self._socket.sendall(json.dumps(asked).encode() + b"\n")
            answer = json.loads(self._answers.readline(1 << 20))
            return Result(**answer, seconds=time.monotonic() - started)
        except (OSError, ValueError) as error:
            raise SandboxLostError(error) from None

    def close(self) -> None:
        """Returns once every process of the episode has ended."""
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._first, signal.SIGKILL)
        self._bwrap.communicate()
        self._answers.close()
        self._socket.close()
        for descriptor in (self.home, self.processes, self._first):
            os.close(descriptor)

    def __exit__(self, *_: object) -> None:
        self.close()
