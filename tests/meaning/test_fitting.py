"""Fitting a policy's own meanings, with the reader that ships."""

import json
from itertools import product
from random import Random

import pytest

from policylab.meaning import files
from policylab.meaning.adapter import Adapter
from policylab.meaning.native import NativeReader, shipped
from policylab.meaning.training.examples import SENTENCES
from policylab.scorer.file.loading import parse_toml, read_meanings
from policylab.scorer.meanings import Meaning, catalogue

JOBS = ("The analyst role", "This position", "The night shift", "That job", "The contract")
PAY = ("pays 41k.", "tops out at £58,000.", "comes with $30 an hour.", "is on 3,200 a month.")
OTHER = (
    "starts in May.",
    "has 25 days of leave.",
    "is in Leeds.",
    "has its pay agreed at interview.",
)
SALARY = Meaning("salary", "", "agent", *(tuple(map(" ".join, product(JOBS, e))) for e in (PAY, OTHER)), True)  # fmt: skip
SHUFFLED = Random(0).sample([*SALARY.does, *SALARY.does_not], 40)
NOISE = Meaning("noise", "", "agent", tuple(SHUFFLED[:20]), tuple(SHUFFLED[20:]), True)
PAIRS = [
    ("", "You would be earning about 64k there."),
    ("", "You would be starting in the autumn."),
]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POLICYLAB_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
        shipped().adapter.cache_clear()
        yield folder, shipped().read(PAIRS, [SALARY])


def test_new_sentences_are_told_apart_and_the_ready_meanings_read_as_before(cache):
    _, (pay, team) = cache
    assert pay["salary"] > 0.5 > team["salary"]
    (plain,) = shipped().read(PAIRS[:1])
    assert {name: pay[name] for name in plain} == dict(plain)


def test_a_fit_is_cached_and_one_that_is_damaged_is_made_again_the_same(cache, monkeypatch):
    (kept,) = (cache[0] / "meanings").iterdir()
    whole, fresh = kept.read_bytes(), NativeReader(files.FOLDER)
    with monkeypatch.context() as patch:
        patch.setattr(fresh, "fit", None)
        assert fresh.read(PAIRS, [SALARY]) == cache[1]
    kept.write_bytes(whole[:-1])
    assert Adapter.from_bytes(kept.read_bytes()) is None
    NativeReader(files.FOLDER).read(PAIRS, [SALARY])
    assert kept.read_bytes() == whole


def test_a_meaning_whose_two_lists_are_alike_gets_no_answer(cache):
    assert "noise" not in shipped().read(PAIRS, [NOISE])[0]


def test_each_ready_meaning_is_an_output_of_the_reader_and_has_its_sentences():
    paths = sorted(SENTENCES.glob("catalogue/*.toml"))
    written = [m for path in paths for m in read_meanings(parse_toml(path.read_text("utf-8"), ""))]
    described = [(each.id, each.means, each.speaker) for each in catalogue().values()]
    assert sorted((each.id, each.means, each.speaker) for each in written) == sorted(described)
    assert [*json.loads((files.FOLDER / files.CARD).read_text())["shifts"]][:-2] == [*catalogue()]
