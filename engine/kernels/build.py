"""Compiles model.c into the two committed modules. Run it with `python dev.py kernels`."""

import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).with_name("model.c")
STATIC = SOURCE.parents[2] / "static"
VARIANTS = {"simd": [], "relaxed-simd": ["-mrelaxed-simd"]}
FLAGS = [
    "--target=wasm32-freestanding",
    *("-mcpu=mvp", "-msimd128", "-mbulk-memory", "-mmutable-globals"),
    *("-O3", "-fno-math-errno", "-fno-vectorize", "-fno-slp-vectorize", "-Wall", "-Werror"),
    # Loop strength reduction hides constant offsets from the engine, which costs an add per load.
    *("-mllvm", "-disable-lsr"),
    *("-nostdlib", "-fvisibility=hidden", "-s", "-rdynamic", "-Wl,--no-entry,--import-memory"),
]


def build(folder: Path) -> None:
    for name, flags in VARIANTS.items():
        output = ["-o", str(folder / f"{name}.wasm"), str(SOURCE)]
        subprocess.run([sys.executable, "-m", "ziglang", "cc", *FLAGS, *flags, *output], check=True)
        (folder / f"{name}.wasm").chmod(0o644)


if __name__ == "__main__":
    build(Path(sys.argv[1]) if len(sys.argv) > 1 else STATIC)
