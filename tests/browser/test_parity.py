"""Inside Chromium, the kernels match numpy and the scorer matches the native one."""

import json
from dataclasses import asdict
from pathlib import Path
from random import Random

import pytest

from bench.harness import TabPython
from policylab.pretrain import CORPORA
from policylab.pretrain.writer.corpus import load_corpus
from policylab.static import STATIC
from tests.helpers import RETURN
from tests.scorer.test_decision import LABELLED

MODULES = pytest.mark.parametrize("module", ["simd", "relaxed-simd"])


@pytest.fixture(scope="module")
def tab(browser, server):
    with browser.new_page() as page:
        yield TabPython(page, server, Path(__file__).with_name("in_the_tab.py"))


def test_coroutines_stay_on_the_threads_own_stack(tab):
    switches = "python.runPythonAsync('from pyodide.ffi import can_run_sync; can_run_sync()')"
    assert tab.page.evaluate(switches) is False


@MODULES
def test_products_of_every_odd_size_match_numpy(tab, module):
    gaps = tab.call("product_gaps", module)
    assert len(gaps) == 1000
    assert max(gaps) < 1e-5


@MODULES
@pytest.mark.parametrize(
    ("shape", "rank", "groups", "group_size", "temperature"),
    [
        (None, 8, 4, 4, 1.0),
        (None, 32, 1, 3, 0.6),
        ((16, 7, 13, 1, 19), 1, 3, 5, 1.0),
        ((48, 101, 30, 2, 67), 3, 7, 1, 1.7),
        ((32, 9, 64, 4, 45), 11, 1, 1, 1.0),
    ],
)
def test_sampling_and_every_gradient_match_numpy(
    tab, module, shape, rank, groups, group_size, temperature
):
    result = tab.call("model_gaps", module, shape, rank, groups, group_size, temperature)
    assert result["same_replies"] >= 0.9  # Rounding may tip one draw in thousands.
    assert max(result["gaps"]) < 2e-3


@MODULES
@pytest.mark.parametrize("shape", [(96, 224, 131, 3, 70), (16, 7, 13, 1, 19)])
def test_the_gradient_of_every_weight_matches_numpy(tab, module, shape):
    gaps = tab.call("weight_gaps", module, shape)
    assert len(gaps) == 4 * shape[3] + 4
    assert max(gaps) < 2e-3


@MODULES
def test_a_module_writes_nothing_into_pyodides_memory_when_it_starts(tab, module):
    untouched = tab.page.evaluate(
        """async (bytes) => {
          const memory = new WebAssembly.Memory({ initial: 300 });
          const all = new Uint8Array(memory.buffer).fill(7);
          await WebAssembly.instantiate(new Uint8Array(bytes), { env: { memory } });
          return all.every((byte) => byte === 7);
        }""",
        list((STATIC / f"{module}.wasm").read_bytes()),
    )
    assert untouched


def test_the_scorer_gives_the_same_results_as_natively(tab, larkfield):
    corpus, random = load_corpus(CORPORA / "larkfield.toml", larkfield), Random(0)
    pairs = [(e.reply, e.case.names()) for e in (corpus.example(random) for _ in range(200))]
    pairs += [(reply, RETURN) for replies in LABELLED.values() for reply in replies]
    pairs += [("😀İ I\u00a0pro\u200bmise,\r\nwe can’t refund €1.200,50.", RETURN), ("Sorry", None)]
    native = json.loads(json.dumps([asdict(larkfield.score(*pair)) for pair in pairs]))
    for theirs, ours in zip(tab.call("scores", pairs), native, strict=True):
        assert theirs == ours | {"reward": pytest.approx(ours["reward"], rel=1e-12)}
