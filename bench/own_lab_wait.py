"""From the button on "Your rules" to the grid's first column, against the arithmetic in between."""

import argparse
from pathlib import Path
from statistics import fmean
from time import perf_counter

from playwright.sync_api import expect

from bench.harness import TabPython, chromium, serving, wait_for_columns
from policylab.engine.checkpoint import Array, load_base
from policylab.pretrain import GENERAL_BASE
from policylab.pretrain.fit import Pretraining
from policylab.pretrain.writer.compose import compose
from policylab.scorer.file.loading import parse_policy, read_policy_text

STEPS_COUNTED = 10


def operations(policy: str) -> float:
    """In all of pretraining's matrix products, two to a multiply-add. The sample replies and the
    first step of reinforcement count as nothing."""
    run = Pretraining(compose(parse_policy(policy)), load_base(GENERAL_BASE))
    base, tape, counts = run.base, run.model.tape, []
    *blocks, output = base.matrices
    product, optimiser = run.model.product, list[int]()

    def counted(a: Array, b: Array) -> Array:
        optimiser.append(len(a) * b.size)
        return product(a, b)

    for owner in (run.model, *vars(run).values()):  # Muon holds the product too.
        if getattr(owner, "product", None) == product:
            vars(owner)["product"] = counted
    for _ in range(STEPS_COUNTED):
        optimiser.clear()
        run.step()
        dense = tape.rows * sum(each.size for each in blocks)
        dense += (tape.rows - tape.prompt_rows) * output.size
        seen = int((tape.position_N[: tape.rows] + 1).sum())
        attention = 2 * base.embedding.shape[1] * len(base.blocks) * seen
        counts.append(2 * (3 * (dense + attention) + sum(optimiser)))
    return run.steps * fmean(counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    library = Path(__file__).with_name("lab_policies") / "library.toml"
    parser.add_argument("policy", nargs="?", type=Path, default=library)
    policy = read_policy_text(parser.parse_args().policy)
    with serving() as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.goto(server.url + "your-rules.html")
        page.get_by_test_id("rulebook-text").fill(policy)
        expect(page.get_by_test_id("make-lab")).to_be_enabled()
        began = perf_counter()
        page.get_by_test_id("make-lab").click()
        wait_for_columns(page, 1)
        waited = perf_counter() - began
        page.close()
        probe = TabPython(browser.new_page(), server, Path(__file__).with_name("step_probes.py"))
        probe.call("prepare")
        rate = max(probe.call("best_product_rate") for _ in range(10))
    least = (count := operations(policy)) / rate
    print(f"From the button to the first column: {waited:.1f} s")
    print(f"Its arithmetic: {count / 1e9:.0f} GFLOP at {rate / 1e9:.1f} GFLOP/s, or {least:.1f} s")
    print(f"The wait is {waited / least:.2f} times that")


if __name__ == "__main__":
    main()
