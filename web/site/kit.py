"""The kit's files. The tab only adds the policy, its reader and the training file to them."""

import shutil
from pathlib import Path

from policylab.kit import manifest
from policylab.meaning.files import IN_A_KIT, model_files
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import parse_policy
from policylab.web.site.archives import Files, own_code, own_files, under, write_files


def kit_files() -> Files:
    top = own_files("policylab.kit", *manifest.TOP)
    return own_code(manifest.CODE) | {Path(name).name: data for name, data in top.items()}


def write_kit(folder: Path, policy: str) -> None:
    """One that stops half-way is taken back, or if it was killed, is written over the next time."""
    draft = folder / ".unfinished-kit"
    if folder.is_dir() and any(path != draft for path in folder.iterdir()):
        raise InputError(
            f"{folder} is not empty, and a kit there may hold paid runs. Choose another."
        )
    model = model_files() if parse_policy(policy, "The policy").needs_reader else {}
    files = kit_files() | under(IN_A_KIT, model) | {"policy.toml": policy.encode()}
    shutil.rmtree(draft, ignore_errors=True)
    try:
        write_files(files, draft)
        for path in list(draft.iterdir()):
            path.rename(folder / path.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
