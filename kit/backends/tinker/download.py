"""Fetching a finished adapter."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

from policylab.kit.backends.tinker.backend import Tinker
from policylab.kit.core.backend import BackendError
from policylab.kit.core.training import Tuned
from policylab.reports.outputs import writing
from policylab.scorer.prices import WEIGHTS_SHARE, stored

COPY_DAYS = 1  # The service serves only a copy, which it stores too.


def download(tinker: Tinker, tuned: Tuned, folder: Path) -> Iterator[Path]:
    """Gives each file once it is whole."""
    size = tinker.storage.gigabytes(tuned.rank) * WEIGHTS_SHARE
    tinker.ledger.require(stored(size, COPY_DAYS))
    service = tinker.account.service()
    client = service.result(
        lambda: service.client.create_training_client_from_state(tuned.state), "loading"
    )
    path = tinker.storage.save(client, "external_weights", "export", size, COPY_DAYS)
    links = service.result(lambda: service.rest.get_external_weights_urls(path), "exporting")
    for file, url in links.urls.items():
        target = (folder / file).resolve()
        if not target.is_relative_to(folder) or urlsplit(url).scheme not in ("http", "https"):
            raise BackendError(
                f"The service offered a file that does not belong in {folder}: {file}"
            )
        target.parent.mkdir(parents=True, exist_ok=True)
        with urlopen(url, timeout=service.patience) as response, writing(target, ()) as out:
            shutil.copyfileobj(response, out)
            if response.length:  # What is still due. A connection that closes early raises nothing.
                raise BackendError(f"The download of {file} was cut short.")
        yield target
