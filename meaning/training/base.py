"""The pretrained encoder that the reader starts from."""

from pathlib import Path

from huggingface_hub import snapshot_download
from safetensors.torch import load_file
from torch import Tensor

from policylab.meaning.tokens import CURRENCIES, Vocabulary

NAME = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"


def load_base() -> tuple[dict[str, Tensor], Vocabulary]:
    """Its weights and word pieces, without the pieces that `Vocabulary` never gives."""
    wanted = ["model.safetensors", "vocab.txt"]
    folder = Path(snapshot_download(NAME, revision=REVISION, allow_patterns=wanted))
    weights = load_file(folder / "model.safetensors")
    pieces = (folder / "vocab.txt").read_text(encoding="utf-8").split("\n")[:-1]
    kept = [
        index
        for index, piece in enumerate(pieces)
        if (piece.isascii() or piece in CURRENCIES) and not piece.startswith("[unused")
    ]
    name = "embeddings.word_embeddings.weight"
    return weights | {name: weights[name][kept]}, Vocabulary([pieces[index] for index in kept])
