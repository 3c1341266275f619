"""A sandbox's files and processes, read from the host. No link is followed, and nothing is run."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from policylab.kit.tasks.terminal.machine.sandbox import Sandbox

MAX_READ, MAX_DEPTH, MAX_NEW = 1 << 20, 24, 2_000
_SAFELY = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY


@dataclass(frozen=True)
class Entry:
    """`content` is a file's first bytes, or a link's target. Only `mode` is kept of a new one."""

    mode: int
    content: bytes = b""


@dataclass(frozen=True)
class State:
    """Files are by their path under the home, and command lines by process id and start time."""

    files: dict[str, Entry]
    processes: dict[tuple[str, str], str]


def read_state(sandbox: Sandbox, earlier: State | None = None) -> State:
    """Given an earlier state, the work stays bounded however much the agent has added since."""
    walk = _Walk(earlier.files if earlier else None)
    files = {".": Entry(os.fstat(sandbox.home).st_mode), **dict(walk.through(sandbox.home, "", 0))}
    return State(files, dict(_processes(sandbox.processes)))


class _Walk:
    def __init__(self, known: dict[str, Entry] | None) -> None:
        self._known, self._new = known, 0

    def through(self, folder: int, prefix: str, depth: int) -> Iterator[tuple[str, Entry]]:
        for name in sorted(_names(folder)):
            path = prefix + name
            is_new = self._known is not None and path not in self._known
            self._new += is_new
            if is_new and self._new > MAX_NEW:
                continue
            with suppress(OSError):  # What has gone, or been locked, is as good as missing.
                mode = os.lstat(name, dir_fd=folder).st_mode
                if stat.S_ISLNK(mode):
                    yield path, Entry(mode, os.fsencode(os.readlink(name, dir_fd=folder)))
                else:
                    is_read = stat.S_ISREG(mode) and not is_new
                    yield path, Entry(mode, _read(name, folder) if is_read else b"")
                if stat.S_ISDIR(mode) and depth < MAX_DEPTH:
                    inner = os.open(name, _SAFELY | os.O_DIRECTORY, dir_fd=folder)
                    try:
                        yield from self.through(inner, path + "/", depth + 1)
                    finally:
                        os.close(inner)


def _names(folder: int) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _read(name: str, folder: int) -> bytes:
    descriptor = os.open(name, _SAFELY, dir_fd=folder)
    try:
        return os.read(descriptor, MAX_READ)
    finally:
        os.close(descriptor)


def _processes(proc: int) -> Iterator[tuple[tuple[str, str], str]]:
    for pid in _names(proc):
        if pid.isdigit() and pid != "1":
            with suppress(OSError, IndexError):
                fields = _read(f"{pid}/stat", proc).rpartition(b")")[2].decode().split()
                if fields[0] not in "ZXTt":  # One that is dead or suspended serves nobody.
                    line = _read(f"{pid}/cmdline", proc).decode(errors="replace")
                    yield (pid, fields[19]), line.replace("\0", " ").strip()
