"""The lab's loop on a real model: on Tinker, as a kit to download, and on this machine."""

import os

# A rehearsal's matrices are too small to gain from threads, which only fight with the SDK's.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
