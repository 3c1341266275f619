"""Times pretraining in the tab's Python against its arithmetic, from a policy to the first column."""

import argparse
from pathlib import Path

from bench.harness import TabPython, chromium, serving
from policylab.scorer.file.loading import read_policy_text
from policylab.web.site.archives import own_files, zipped

LIBRARY = Path(__file__).with_name("lab_policies") / "library.toml"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policy", nargs="?", default=LIBRARY, help="one with no meanings")
    text = read_policy_text(parser.parse_args().policy)
    code = own_files("policylab.pretrain", "**/*.py", "writer/*.toml", "general.npz")
    with serving({"pretrain.zip": zipped(code)}) as server, chromium() as browser:
        probes = Path(__file__).with_name("pretraining_probes.py")
        found = TabPython(browser.new_page(), server, probes).call("pretrain", text)
    limit = found["operations"] / found["rate"]
    print(f"{found['sample']}\n\nLoss {found['loss']:.4f}")
    print(f"{found['seconds']:.1f} s, of which {found['composed']:.1f} s before the first step")
    print(
        f"{found['operations'] / 1e9:.0f} GFLOP at {found['rate'] / 1e9:.1f} GFLOP/s: {limit:.1f} s"
    )
    print(f"{found['seconds'] / limit:.2f} times its arithmetic")
