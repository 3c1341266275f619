"""Training, on an encoder that is small and starts from nothing."""

import json
from random import Random

import pytest
import torch
from transformers import BertConfig, BertModel

from policylab.meaning.native import NativeReader
from policylab.meaning.passages import Passage
from policylab.meaning.tokens import Vocabulary, words_of
from policylab.meaning.training import examples, fit
from policylab.meaning.training.examples import OUTPUTS, Corpus, Example, key_of, read_examples
from policylab.meaning.training.network import Network, pack
from policylab.meaning.training.variation import epoch, joined
from policylab.scorer.errors import InputError

SORRY = Example("I am so sorry about that.", frozenset({"apology"}))
PLAIN = Example("The parcel left our depot.")


@pytest.fixture
def bert():
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "num_attention_heads": 2, "intermediate_size": 128}
    return BertModel(BertConfig(vocab_size=60, num_hidden_layers=2, **sizes)).eval()


def test_packed_passages_give_the_values_and_gradients_of_transformers_bert(bert):
    network = Network(bert.state_dict(), 3).eval()
    passages = [Passage((1, 7, 8, 2, 9, 2), 3), Passage((1, 5, 2), 0)]
    ours = network.encode(pack(passages))[0]
    sides = torch.tensor([[0, 1, 1, 1, 0, 0]])
    first = bert(torch.tensor([passages[0].ids]), token_type_ids=sides).last_hidden_state[0]
    theirs = torch.cat([first, bert(torch.tensor([passages[1].ids])).last_hidden_state[0]])
    torch.testing.assert_close(ours[:9], theirs)
    ours[:9, 0].sum().backward()
    theirs[:, 0].sum().backward()
    expected = bert.encoder.layer[0].intermediate.dense.weight.grad
    torch.testing.assert_close(network.layers[0].up.weight.grad, expected)


def test_training_learns_is_seeded_and_survives_int8(bert, monkeypatch, tmp_path):
    words = sorted({*words_of(SORRY.sentence), *words_of(PLAIN.sentence), "refund"})
    vocabulary = Vocabulary(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "~", *words])
    monkeypatch.setattr(fit, "load_base", lambda: (bert.state_dict(), vocabulary))
    monkeypatch.setattr(fit, "RATE", 3e-3)
    threads = torch.get_num_threads()
    first, again = (
        fit.train(Corpus([SORRY, PLAIN] * 80, last=[SORRY]), 12, 0, lambda *_: None)
        for _ in range(2)
    )
    torch.set_num_threads(threads)
    assert first == again
    for name, data in first.items():
        (tmp_path / name).write_bytes(data)
    sorry, plain = NativeReader(tmp_path).read([("", SORRY.sentence), ("", PLAIN.sentence)])
    assert sorry["apology"] > 0.5 > plain["apology"]


def test_the_exported_network_gives_pytorchs_logits(bert, tmp_path):
    network = Network(bert.state_dict(), len(OUTPUTS)).eval()
    vocabulary = Vocabulary(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "~", *words_of(SORRY.sentence)])
    seen = [SORRY, Example("So sorry.", previous="I am about that refund.")]
    for name, data in fit.files_of(network, vocabulary, seen).items():
        (tmp_path / name).write_bytes(data)
    passages = [fit.passage_of(vocabulary, example) for example in seen]
    assert passages[1].context
    exported = [NativeReader(tmp_path).logits([passage])[0] for passage in passages]
    torch.testing.assert_close(torch.tensor(exported), network(pack(passages)), atol=0.02, rtol=0)


def test_joined_sentences_have_the_labels_of_both():
    foreign = Example("Muchas gracias.", frozenset({"foreign"}))
    assert joined(PLAIN, SORRY, Random(0)).labels == {"apology"}
    assert joined(SORRY, SORRY, Random(0)).labels == {"apology", "apologies"}
    assert joined(foreign, SORRY, Random(0)).labels == {"apology"}


def test_every_training_sentence_is_well_formed_and_each_label_is_well_stocked():
    own = examples.own_examples()
    assert all(example.sentence for example in epoch(own, Random(0)))
    assert min(sum(label in example.labels for example in own) for label in OUTPUTS) >= 100


def test_a_wrong_label_is_refused_at_its_line(tmp_path):
    (tmp_path / "a.txt").write_text("# Note\n-|Hello.\n+blaim|You did it.\n")
    with pytest.raises(InputError, match=r'a.txt, line 3: unknown label "blaim".*"blame"'):
        list(read_examples(tmp_path / "a.txt"))


def test_outside_replies_are_found_by_hash_and_every_second_company_is_held_out(
    tmp_path, monkeypatch
):
    replies = {"Acme": "Sorry. Hm. Bye.", "bolt": "Held out.", "Cog": "Not labelled."}
    rows = [json.dumps({"company": name, "reply": reply}) for name, reply in replies.items()]
    (tmp_path / "real.jsonl").write_text("\n".join(rows))
    (tmp_path / "outside").mkdir()
    marks = f"{key_of(replies['Acme'])} 0-6:apology 7-10:? 11-15:-\n{key_of('Held out.')} 0-9:-\n"
    (tmp_path / "outside/real.txt").write_text(marks)
    monkeypatch.setattr(examples, "SENTENCES", tmp_path)
    assert examples.outside_examples(tmp_path / "real.jsonl") == [
        Example("Sorry.", frozenset({"apology"})),
        Example("Bye.", previous="Hm."),
    ]
