"""The kit as a download: the site's own archive, with the visitor's policy in it."""

import base64
import io
import zipfile
from collections.abc import Mapping

from policylab.meaning.files import IN_A_KIT
from policylab.web.worker.core.entry import Answer
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.core.reading import model_files


async def kit_download(url: str, policy: str, more: Mapping[str, str]) -> Answer:
    """`more` has further files, by their names."""
    from policylab.web.worker.core.browser import download

    model = model_files() if policy_of(policy).needs_reader else {}
    archive = io.BytesIO(await download(url))
    with zipfile.ZipFile(archive, "a", zipfile.ZIP_DEFLATED) as kit:
        for name, text in {"policy.toml": policy, **more}.items():
            kit.writestr(name, text)
        for name, data in model.items():
            kit.writestr(f"{IN_A_KIT}/{name}", data, compresslevel=1)
    file = base64.b64encode(archive.getvalue()).decode()
    return {"file": file, "name": "policylab-kit.zip", "base64": True}
