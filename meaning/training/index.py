"""The librarian's graph: the encoder as it was pretrained, and where each act stands by it.

It has to follow any change to the library's acts or wordings, or to the catalogue:

    python -m policylab.meaning.training.index
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import normalize

from policylab.meaning import files
from policylab.meaning.adapter import WIDTH
from policylab.meaning.library import library
from policylab.meaning.passages import Passage, batches_of, passages_of
from policylab.meaning.training.base import load_base
from policylab.meaning.training.export import TOKENS, ranges_of, states_of
from policylab.meaning.training.graph import FLOAT, Graph, quantised
from policylab.meaning.training.network import Network, pack
from policylab.meaning.training.rule_wordings import labelled
from policylab.scorer.meanings import catalogue

WORDINGS = 3  # For each act. Of the catalogue's many, the most typical are kept.
CALIBRATION = 512


@torch.no_grad()
def index_graph() -> bytes:
    weights, vocabulary = load_base()
    network, labels = Network(weights, 1).eval(), labelled()
    acts = [(entry.meaning.means, list(entry.wordings)) for entry in library()]
    for meaning in catalogue().values():
        own = (
            each for label in labels if label.split()[1:2] == [meaning.id] for each in labels[label]
        )
        acts.append((meaning.means, list(own) or [meaning.means]))
    texts = sorted({text for means, wordings in acts for text in (means, *wordings)})
    passages = [passages_of(vocabulary, "", text)[0] for text in texts]
    vectors = dict(zip(texts, _vectors(network, passages), strict=True))
    typical = [_typical(torch.stack([vectors[text] for text in wordings])) for _, wordings in acts]

    g = Graph(ranges_of(network, passages[:: max(len(passages) // CALIBRATION, 1)]))
    mean = g("ReduceMean", states_of(g, network, "words")[-1], axes=[1], keepdims=0)
    unit = g("LpNormalization", mean, axis=1)

    def likeness(rows: Tensor) -> str:
        whole, scales = quantised(rows)
        return g("Mul", g("MatMul", unit, g("Cast", whole.T, to=FLOAT)), scales)

    each = g("Reshape", likeness(torch.cat(typical)), [0, -1, WORDINGS])
    outputs = {
        "to_means": likeness(torch.stack([vectors[means] for means, _ in acts])),
        "to_wordings": g("ReduceMax", each, axes=[2], keepdims=0),
    }
    return g.model({"words": (FLOAT, (*TOKENS[1], WIDTH)), "context": TOKENS}, outputs)


def _vectors(network: Network, passages: Sequence[Passage]) -> list[Tensor]:
    vectors: dict[Passage, Tensor] = {}
    for batch in batches_of(set(passages)):
        packed = pack(batch)
        tokens = network.encode(packed)
        means = (tokens[packed.passage_RT == at].mean(0) for at in range(len(batch)))
        vectors.update(zip(batch, (normalize(mean, dim=0) for mean in means), strict=True))
    return [vectors[passage] for passage in passages]


def _typical(vectors: Tensor) -> Tensor:
    order = (vectors @ vectors.mean(0)).argsort(descending=True)
    return vectors[order.repeat(WORDINGS)[:WORDINGS]]


def reindex(folder: Path = files.FOLDER) -> None:
    (folder / files.LIBRARIAN).write_bytes(index_graph())


if __name__ == "__main__":
    reindex()
