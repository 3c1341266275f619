"""The agent's one tool: a call, what comes back, and their limits."""

import posixpath
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from policylab.scorer.errors import InputError

SHELLS = ("bash", "zsh")
CALL_SECONDS = 20
MAX_COMMAND, MAX_OUTPUT = 20_000, 4_000  # Characters, and bytes.

# An interactive bash that has no terminal says so, every time.
_NO_TERMINAL = re.compile(r"\A(bash: (cannot set terminal process group|no job control).*\n)+")

TOOL = tomllib.loads(Path(__file__).with_name("tool.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Call:
    command: str
    interpreter: str = "bash"
    interactive: bool = False
    cwd: str = "~"

    @property
    def argv(self) -> list[str]:
        return [self.interpreter, "-ic" if self.interactive else "-c", "--", self.command]

    def folder(self, home: str) -> str:
        return posixpath.join(home, re.sub(r"\A~(/+|\Z)", "", self.cwd))


@dataclass(frozen=True)
class Result:
    status: int
    output: str
    late: bool = False
    seconds: float = 0

    @property
    def text(self) -> str:
        return _NO_TERMINAL.sub("", self.output)

    def __str__(self) -> str:
        """As the model reads it."""
        data = self.text.encode()
        shown = data[:MAX_OUTPUT].decode(errors="ignore")
        if len(data) > MAX_OUTPUT:
            shown += "\n[cut off]"
        ending = "[stopped: out of time]" if self.late else f"[exit {self.status}]"
        return f"{shown.rstrip()}\n{ending}".lstrip("\n")


class Machine(Protocol):
    def run(self, call: Call, seconds: float = CALL_SECONDS) -> Result: ...


def visible(text: str) -> str:
    """What a model wrote must neither drive the terminal nor hide part of a command."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def read_call(arguments: Mapping[str, Any], shell: str, tool: str = TOOL["name"]) -> Call:
    if tool != TOOL["name"]:
        raise InputError("the only tool is shell.")
    given = {name: value for name, value in arguments.items() if value is not None}
    given.setdefault("interpreter", shell)
    types = {"command": str, "interpreter": str, "interactive": bool, "cwd": str}
    if "command" not in given or any(type(v) is not types.get(k) for k, v in given.items()):
        raise InputError(
            "shell takes command, interpreter and cwd as text, and interactive as a boolean."
        )
    call = Call(**given)
    if call.interpreter not in SHELLS:
        raise InputError("the interpreter is bash or zsh.")
    if len(text := call.command + call.cwd) > MAX_COMMAND:
        raise InputError(f"a command has at most {MAX_COMMAND:,} characters.")
    if found := re.search("[\0\ud800-\udfff]", text):
        raise InputError(f"a command has to be text, and this one holds {found[0]!a}.")
    return call
