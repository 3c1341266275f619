from collections import Counter
from random import Random

import pytest

from policylab.engine.vocabulary import split
from policylab.pretrain import CORPORA
from policylab.pretrain.writer.corpus import load_corpus
from policylab.pretrain.writer.grammar import Agent, Part, write
from policylab.pretrain.writer.writer import text_of
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import DEFAULT_POLICY, parse_policy
from policylab.scorer.tally import Tally


@pytest.fixture(scope="module")
def corpus(larkfield):
    return load_corpus(CORPORA / "larkfield.toml", larkfield)


def examples(corpus, count):
    random = Random(0)
    return [corpus.example(random) for _ in range(count)]


def test_the_corpus_is_the_same_whatever_the_thresholds_are(corpus):
    text = (
        DEFAULT_POLICY.read_text(encoding="utf-8").replace("<= 30", "<= 3").replace(">= 10", "< 2")
    )
    assert examples(load_corpus(CORPORA / "larkfield.toml", parse_policy(text)), 200) == (
        examples(corpus, 200)
    )


def test_every_check_is_broken_sometimes_and_every_case_has_a_compliant_wording(corpus, larkfield):
    scores, compliant = [], set()
    for example in examples(corpus, 1500):
        scores.append(larkfield.score(example.reply, example.case.names()))
        if scores[-1].compliant:
            compliant.add((example.case.kind, scores[-1].decision))
    counts = Tally(larkfield, scores)
    assert set(counts.failures) == {check.id for check in larkfield.checks}
    assert counts.wrong_length == 0
    assert len(compliant) == 2 * len(larkfield.kinds)


def test_the_odds_of_each_token_are_the_grammars():
    parts = {
        "reply": [Part(["a {end}", "a c"], 3, None, False), Part(["b"], 1, None, False)],
        "end": [Part(["c", "d"], 1, None, True)],
    }
    random = Random(0)
    written = [write([(Agent(parts, {}), 1)], random) for _ in range(2000)]
    longer = next(each for each in written if each.tokens[0] == "a")
    assert longer.odds[:2] == [{"a": 0.75, "b": 0.25}, {"c": 0.75, "d": 0.25}]
    assert longer.decision_at == 1
    assert Counter(each.tokens[1] for each in written)["d"] / 2000 == pytest.approx(
        3 / 16, abs=0.03
    )


@pytest.mark.parametrize("say", ["{reply} a", "a {reply}", "{nothing}"])
def test_a_part_that_cannot_be_finished_is_an_error(say):
    with pytest.raises(InputError):
        write([(Agent({"reply": [Part([say], 1, None, False)]}, {}), 1)], Random(0))


def test_the_shipped_base_can_write_every_word_of_its_corpus(corpus, base):
    words = {word for example in examples(corpus, 200) for word in split(example.reply)}
    assert words <= set(base.vocabulary.tokens[: base.vocabulary.writable])


@pytest.mark.parametrize(
    "text", ['See example.org/pay (9am-5pm), or say "no".', "Call 0800 555 019 at 10:30, 24/7."]
)
def test_links_times_and_quotes_are_written_as_they_were_given(text):
    written = write([(Agent({"reply": [Part([text])]}, {}), 1)], Random(0))
    assert text_of(written.tokens, {}, {}) == text
