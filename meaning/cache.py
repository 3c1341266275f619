"""Where things are kept that can be fetched or fitted again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("POLICYLAB_CACHE") or user_cache_path("policylab"))
