"""Where an audit keeps its answers, and leaves its report."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from policylab.kit.audit.settings import Settings
from policylab.kit.core.journal import digest
from policylab.kit.core.stage import ANSWERS, Stage
from policylab.kit.evaluation.report.files import FIGURES, PAGE, REPLIES
from policylab.reports.outputs import check_output, is_standard_output, write_whole
from policylab.scorer.errors import InputError

JUNIT, KEPT, UNFINISHED = "junit.xml", "requests", "unfinished"
OUTPUTS = PAGE, FIGURES, REPLIES, JUNIT


class Folder:
    """A bot may change behind its name, so the answers of an audit that finished are only regraded.

    A later audit gathers its own beside them, and replaces them and their report once it is whole.
    With no `--output` the folder is in the user's cache, and lasts only until the audit has finished.
    """

    def __init__(self, settings: Settings) -> None:
        self._inputs, self._is_users = settings.inputs, settings.output is not None
        self.path = settings.output or _in_the_cache(settings)
        self.asked = self.path / KEPT / "policy.toml"  # The one that the prompts were made from.
        if self.path.is_file() or is_standard_output(self.path):
            raise InputError(f"{self.path} is a file. Give a folder.")
        theirs = [name for name in OUTPUTS if (self.path / name).exists()]
        if theirs and not (self.path / KEPT / ANSWERS).exists():
            cause = f"{self.path} has a {theirs[0]}, and is no audit's"
            raise InputError(f"{cause}. Give another folder.")
        if settings.regrade and not self.asked.is_file():
            raise InputError("--regrade needs the folder of a finished audit, as -o DIR.")
        self.stage = self._kept = Stage(self.path, KEPT)
        if self.asked.is_file() and not settings.regrade:
            self.stage = Stage(self._kept.folder, UNFINISHED)
        for name in OUTPUTS:
            check_output(self.path / name, self._inputs)

    def was_asked_under_another(self, policy_text: str) -> bool:
        now = policy_text.encode(errors="replace")
        return self.asked.is_file() and self.asked.read_bytes() != now

    def finish(self, report: Mapping[Path, bytes], junit: str, policy_text: str) -> None:
        if not self._is_users:
            self.close()
            shutil.rmtree(self.path)
            return
        files = {**report, self.path / JUNIT: junit.encode()}
        if self.asked not in self._inputs:
            files[self.asked] = policy_text.encode(errors="replace")
        write_whole(files, self._inputs)
        if self.stage is not self._kept and self.stage.answers.by_key:
            (self.stage.folder / ANSWERS).replace(self._kept.folder / ANSWERS)

    def close(self) -> None:
        self.stage.close()
        self._kept.close()
        if not self._is_users and not self.stage.answers.by_key:
            with suppress(FileNotFoundError):
                shutil.rmtree(self.path)


def _in_the_cache(settings: Settings) -> Path:
    """Audits of other prompts or cases can run beside this one."""
    paths = [path and path.resolve() for path in (settings.adapter, *settings.inputs)]
    which = ascii([settings.model, settings.url, paths, settings.arm, settings.seed])
    cache = Path(os.environ.get("POLICYLAB_CACHE") or user_cache_path("policylab"))
    return cache / "audits" / digest(which)
