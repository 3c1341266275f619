"""The sandbox's first process. It starts each shell, and knows nothing of the task or the grade.

It runs on the system's own Python (3.9 or newer), with nothing of policylab in reach. As process 1
it cannot be signalled from inside, and when it ends the kernel ends everything that is left.
"""

from __future__ import annotations

import ctypes
import json
import os
import resource
import select
import signal
import socket
import sys
import time
from contextlib import suppress

LIMITS = {resource.RLIMIT_NPROC: 128, resource.RLIMIT_AS: 1 << 30, resource.RLIMIT_CORE: 0}
PR_SET_DUMPABLE, KEYCTL_JOIN_SESSION_KEYRING = 4, 1
KEYCTL = {"x86_64": 250, "aarch64": 219, "riscv64": 219}

still_open: list[int] = []  # Background services write to these, and would die if they were closed.


def start(argv: list[str], cwd: str, output: int) -> int:
    if child := os.fork():
        return child
    try:
        os.setsid()
        os.dup2(output, 1)
        os.dup2(output, 2)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them; a shell must not.
            signal.signal(number, signal.SIG_DFL)
        for limit, most in LIMITS.items():
            resource.setrlimit(limit, (most, most))
        os.chdir(cwd)
        os.execvp(argv[0], argv)
    except (OSError, ValueError) as error:
        os.write(2, f"{error}\n".encode(errors="replace"))
    finally:
        os._exit(126)


def reap(child: int) -> int | None:
    """Collects every process that has ended. Gives the child's status if it is among them."""
    status = None
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == child:
                status = os.waitstatus_to_exitcode(ended[1])
    return status


def run(
    host: socket.socket, argv: list[str], cwd: str, seconds: float, most: int
) -> dict[str, object]:
    reading, writing = os.pipe()
    still_open.append(reading)
    child, deadline = start(argv, cwd, writing), time.monotonic() + seconds
    os.close(writing)
    output, timed_out, status = b"", False, None
    while True:
        wait = 0.002 if status is None else 0
        ready, _, _ = select.select([host.fileno(), *still_open], [], [], wait)
        if host.fileno() in ready:  # The host says nothing during a call, unless it has gone.
            sys.exit()
        for pipe in ready:
            if not (data := os.read(pipe, 1 << 20)):
                still_open.remove(pipe)
                os.close(pipe)
            elif pipe == reading:
                output = (output + data)[: most + 1]
        if status is not None:
            return {"status": status, "output": output.decode(errors="replace"), "late": timed_out}
        if (status := reap(child)) is None and not timed_out and time.monotonic() > deadline:
            timed_out = True
            os.killpg(child, signal.SIGKILL)


def main(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)
    host, libc = socket.socket(fileno=descriptor), ctypes.CDLL(None)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.umask(0o022)
    views = [os.open(path, os.O_RDONLY) for path in (os.environ["HOME"], "/proc")]
    libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)  # Or the agent could reach our memory and our socket.
    if number := KEYCTL.get(os.uname().machine):  # The user's kernel keys would be inherited.
        libc.syscall(number, KEYCTL_JOIN_SESSION_KEYRING, 0)
    socket.send_fds(host, [b"\n"], [*views, os.pidfd_open(os.getpid())])
    for line in host.makefile("rb"):
        host.sendall(json.dumps(run(host, *json.loads(line))).encode() + b"\n")


if __name__ == "__main__":
    main(int(sys.argv[1]))
