"""Makes the general base again, on the kernels compiled for this machine. It takes two minutes."""

import argparse
import tempfile
from pathlib import Path

from tqdm import tqdm

from bench.native import compile_kernels, load_kernels
from policylab.engine.checkpoint import save_base
from policylab.pretrain import GENERAL_BASE
from policylab.pretrain.general import GENERAL_STEPS, general_base

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=GENERAL_BASE)
    output = parser.parse_args().output
    with tempfile.TemporaryDirectory() as folder, tqdm(total=GENERAL_STEPS, mininterval=5) as bar:
        kernels = load_kernels(compile_kernels(Path(folder)))
        save_base(general_base(0, GENERAL_STEPS, lambda _: bar.update(), kernels), output)
