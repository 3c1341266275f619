"""A finished run's adapter drafts a reply. PEFT loads it, as it would for anyone else."""

from collections.abc import Sequence
from pathlib import Path

from policylab.kit.backends.local.chat import LocalModel, adapter_in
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
    name = started["settings"]["--model"]
    adapter, revision = adapter_in(folder.adapter, name)
    task = ReplyTask(folder.policy, max_tokens or started["max_tokens"], recipe=recipe_of(run))
    task.policy = task.policy.skipping(started["settings"].get("--skip", "").split())
    case = typed_case(task.policy, message, facts)
    return drafted(task, LocalModel(name, revision, adapter, device), case)
