"""A finished run's adapter drafts a reply. PEFT loads it, as it would for anyone else."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from policylab.kit.core.stage import Stage
from policylab.kit.tasks.replies.drafting import drafted, typed_case
from policylab.kit.tasks.replies.recipe import recipe_of
from policylab.kit.tasks.replies.task import ReplyTask
from policylab.kit.tune.settings import Folder
from policylab.scorer.errors import InputError


def draft_reply(
    run: Path, message: str, facts: Sequence[str], device: str | None, max_tokens: int | None
) -> str:
    """Greedily, so the same case always gets the same reply."""
    folder = Folder(run)
    if not (started := folder.event("started")):
        raise InputError(f"{run} is not a folder that `policylab tune` wrote.")
    if not folder.event("finished"):
        raise InputError(f"{run} has not finished. Run the same `policylab tune` again to go on.")
    if not (folder.adapter / "adapter_model.safetensors").is_file():
        raise InputError(f"{folder.adapter} has no adapter_model.safetensors.")
    task = ReplyTask(folder.policy, max_tokens or started["max_tokens"], recipe=recipe_of(run))
    task.policy = task.policy.skipping(started["settings"].get("--skip", "").split())
    case = typed_case(task.policy, message, facts)

    from policylab.kit.backends.local.backend import Local
    from policylab.kit.backends.local.loading import load
    from policylab.kit.backends.local.room import at_work

    with (
        at_work(),
        TemporaryDirectory() as scratch,
        closing(Stage(Path(scratch), "reply")) as stage,
    ):
        loaded = load(started["settings"]["--model"], device, started["revision"], folder.adapter)
        return drafted(task, Local(loaded, stage).sampler("reply"), case)
