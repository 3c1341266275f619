"""The downloadable kit: the lab's loop on Tinker."""

import os

# A rehearsal's matrices are too small to gain from threads, which only fight with the SDK's.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
