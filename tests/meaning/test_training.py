"""Training, on an encoder that is small and starts from nothing."""

import json
from random import Random

import pytest
import torch
from transformers import BertConfig, BertModel

from policylab.meaning import files, fitting
from policylab.meaning.adapter import ADAPTER_SIZE, PRODUCTS, RANK, SHARED_LAYERS
from policylab.meaning.native import NativeReader
from policylab.meaning.passages import Passage
from policylab.meaning.tokens import Vocabulary, words_of
from policylab.meaning.training import examples, fit
from policylab.meaning.training.examples import OUTPUTS, Corpus, Example, key_of, read_examples
from policylab.meaning.training.network import Network, pack
from policylab.meaning.training.variation import epoch, joined
from policylab.scorer.errors import InputError
from policylab.scorer.meanings import Meaning

SORRY = Example("I am so sorry about that.", frozenset({"apology"}))
PLAIN = Example("The parcel left our depot.")


@pytest.fixture
def bert():
    torch.manual_seed(0)
    sizes = {"hidden_size": 384, "num_attention_heads": 12, "intermediate_size": 1536}
    return BertModel(BertConfig(vocab_size=60, num_hidden_layers=6, **sizes)).eval()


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


@pytest.mark.slow
def test_training_learns_is_seeded_and_survives_int8(bert, monkeypatch, tmp_path):
    words = sorted({*words_of(SORRY.sentence), *words_of(PLAIN.sentence), "refund"})
    vocabulary = Vocabulary(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "~", *words])
    monkeypatch.setattr(fit, "load_base", lambda: (bert.state_dict(), vocabulary))
    monkeypatch.setattr(fit, "RATE", 3e-4)
    first, again = (
        fit.train(Corpus([SORRY, PLAIN] * 80), 12, 0, lambda *_: None) for _ in range(2)
    )
    assert first == again
    for name, data in first.items():
        (tmp_path / name).write_bytes(data)
    sorry, plain = NativeReader(tmp_path).read([("", SORRY.sentence), ("", PLAIN.sentence)])
    assert sorry["apology"] > 0.5 > plain["apology"]


def test_the_exported_network_gives_pytorchs_logits(bert, tmp_path):
    network = Network(bert.state_dict(), len(OUTPUTS)).eval()
    vocabulary = Vocabulary(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "~", *words_of(SORRY.sentence)])
    seen = [SORRY, Example("So sorry.", previous="I am about that refund.")]
    for name, data in fit.files_of(network, vocabulary, seen, []).items():
        (tmp_path / name).write_bytes(data)
    passages = [fit.passage_of(vocabulary, example) for example in seen]
    assert passages[1].context
    answers = NativeReader(tmp_path).read([(each.previous, each.sentence) for each in seen])
    shifts = torch.tensor([fit.SHIFTS.get(label, 0) for label in OUTPUTS])
    exported = torch.tensor([list(answer.values()) for answer in answers]).logit() - shifts
    torch.testing.assert_close(exported, network(pack(passages)), atol=0.1, rtol=0)


def test_a_step_of_fitting_has_pytorchs_gradients(bert, tmp_path):
    network = Network(bert.state_dict(), len(OUTPUTS)).eval()
    sentences = [SORRY.sentence, "So sorry.", "I am about that."]
    vocabulary = Vocabulary(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "~", *words_of(SORRY.sentence)])
    for name, data in fit.files_of(network, vocabulary, [*map(Example, sentences)], []).items():
        (tmp_path / name).write_bytes(data)
    reader = NativeReader(tmp_path)
    own = [
        Meaning("a", "", does=tuple(sentences[:2]), does_not=(sentences[2],)),
        Meaning("b", "", does=(sentences[2],)),
    ]
    work = fitting.Fit(vocabulary, own, []).work()
    run = next(work)
    while run.graph != files.STEP:
        run = work.send(reader.finish(_once(run)))
    given = {
        n: torch.frombuffer(bytearray(t.data), dtype=getattr(torch, t.kind)).view(t.shape)
        for n, t in run.inputs.items()
    }
    given["adapter"][0] = 0.02 * torch.randn(ADAPTER_SIZE)
    given["head"][0] = 0.05 * torch.randn_like(given["head"][0])
    inputs = {name: run.inputs[name]._replace(data=given[name].numpy().tobytes()) for name in given}
    # Adam's first moment, after one step from nothing, is a tenth of the gradient.
    found = reader.finish(_once(run._replace(inputs=inputs)))
    ours = [
        10 * torch.frombuffer(bytearray(each.pieces()[1]), dtype=torch.float32) for each in found
    ]

    weights, head = (given[name][0].clone().requires_grad_() for name in ("adapter", "head"))
    pieces = iter(weights.split([RANK * size for shape in PRODUCTS for size in shape]))
    for layer in network.blocks[SHARED_LAYERS:]:
        for linear in (layer.qkv, layer.out, layer.up, layer.down):
            down, up = next(pieces).view(-1, RANK), next(pieces).view(RANK, -1)
            linear.register_forward_hook(lambda _, x, y, down=down, up=up: y + x[0] @ down @ up)
    rows = []
    for x in given["hidden"].split(given["real"].sum(1).int().tolist()):
        for layer in network.blocks[SHARED_LAYERS:]:
            x = layer(x[None], None)[0]
        rows.append(x.mean(0) @ head[:384] + (x @ head[384:768]).amax(0) + head[768])
    logits = torch.stack(rows)
    counts = given["sure"] + given["assumed"] * (1 - logits.detach().sigmoid())
    torch.nn.functional.binary_cross_entropy_with_logits(
        logits, given["truths"], counts, reduction="sum"
    ).backward()
    for mine, theirs in zip(ours, (weights.grad, head.grad.flatten()), strict=True):
        assert (mine - theirs).norm() < 0.2 * theirs.norm()  # The products are in int8.


def _once(run):
    return (yield run)


def test_joined_sentences_have_the_labels_of_both():
    foreign = Example("Muchas gracias.", frozenset({"foreign"}))
    assert joined(PLAIN, SORRY, Random(0)).labels == {"apology"}
    assert joined(SORRY, SORRY, Random(0)).labels == {"apology", "apologies"}
    assert joined(foreign, SORRY, Random(0)).labels == {"apology"}


def test_every_training_sentence_is_well_formed_and_each_label_is_well_stocked():
    own = examples.load_corpus().own
    assert all(example.sentence for example in epoch(own, Random(0)))
    assert min(sum(label in example.labels for example in own) for label in OUTPUTS) >= 90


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
