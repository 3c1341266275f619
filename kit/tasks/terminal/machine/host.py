"""The user's own machine, for terminal_use.py alone. Nothing runs on it without a yes."""

import os
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from policylab.kit.core.script import agrees
from policylab.kit.tasks.terminal.machine import shell
from policylab.kit.tasks.terminal.machine.shell import Call, Result

_KEYS = "TINKER_", "POLICYLAB_"  # What a command prints is sent to the model.


class Host:
    def run(self, call: Call, seconds: float = shell.CALL_SECONDS) -> Result:
        folder = call.folder(str(Path.home()))
        how = call.interpreter + (", with your startup files" if call.interactive else "")
        lines = "".join(f"  | {line}\n" for line in shell.visible(call.command).split("\n"))
        if not agrees(f"\n{lines}Run this on YOUR machine ({how}, in {folder!r})?"):
            return Result(126, "The user did not allow this command.")
        started = time.monotonic()
        environment = {name: v for name, v in os.environ.items() if not name.startswith(_KEYS)}
        # A pipe would be held open by what the command leaves running.
        with tempfile.TemporaryFile() as output:
            try:
                child = subprocess.Popen(
                    call.argv,
                    cwd=folder,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
            except OSError as error:
                return Result(126, str(error))
            try:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(seconds)
            finally:
                if late := child.poll() is None:
                    os.killpg(child.pid, signal.SIGKILL)
            text = os.pread(output.fileno(), 2 * shell.MAX_OUTPUT, 0).decode(errors="replace")
        return Result(child.wait(), text, late, time.monotonic() - started)
