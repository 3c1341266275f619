"""Fetching an adapter from the service."""

import shutil
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

from tqdm import tqdm

from policylab.kit.backends.tinker.account import Account
from policylab.kit.backends.tinker.storage import COPY_DAYS, Storage
from policylab.kit.core.backend import BackendError
from policylab.reports.console import printable
from policylab.reports.outputs import writing


def name_at_home(state: str) -> str:
    """Each checkpoint has its own folder, so that a later one replaces none."""
    return f"adapter-{state.rpartition('/')[2]}"


def download(account: Account, storage: Storage, state: str, rank: int, folder: Path) -> None:
    """`folder` is not there until every file of it is whole."""
    account.ledger.require(storage.of_a_copy(rank))
    service, draft = account.service(), folder.resolve().with_name(".unfinished-download")
    shutil.rmtree(draft, ignore_errors=True)
    client = service.result(
        lambda: service.client.create_training_client_from_state(state), "loading the adapter"
    )
    copy = storage.save(client, "external_weights", "export", rank, COPY_DAYS)
    links = service.result(lambda: service.rest.get_external_weights_urls(copy), "exporting")
    if not links.urls:
        raise BackendError("The service offered no file of the adapter.")
    for file, url in links.urls.items():
        target = (draft / file).resolve()
        if not target.is_relative_to(draft) or urlsplit(url).scheme not in ("http", "https"):
            raise BackendError(f"The service offered a file that is not of {folder}: {file}")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with urlopen(url, timeout=service.patience) as response, writing(target, ()) as out:
                with tqdm.wrapattr(
                    out, "write", response.length, desc=printable(file), disable=None
                ) as shown:
                    shutil.copyfileobj(response, shown)
                if response.length:  # What is still due. An early close raises nothing.
                    raise HTTPException("it was cut short")
        except (OSError, HTTPException) as error:
            raise BackendError(f"The download of {file} failed: {error}.") from None
    draft.rename(folder)
    storage.discard([copy])
