"""A base model's weights and vocabulary, and the file that holds them."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from policylab.engine.vocabulary import FactTokens, Vocabulary
from policylab.scorer.errors import InputError, refuse_newer

Array = NDArray[np.float32]
Ints = NDArray[np.int32]

FORMAT = 2  # The second has `openers`, and a vocabulary's `facts`.
HEAD_WIDTH = 16
PROJECTIONS = ("qkv", "mix", "expand", "shrink")
# The shipped file has no `openers`, and cannot gain them: stored projects name it by this hash.
LARKFIELD_SHA256 = "6377ad681f3e9957d6f03585c301e4ebf3b3e042e7f2cb5bf212486a70ac86ca"
_LARKFIELD_OPENERS = {
    "Good": 1,
    "Happily": 1,
    "I've": 1,
    "Unfortunately": -1,
    "I'm": -1,
    "Sadly": -1,
}


@dataclass(frozen=True)
class Base:
    """The frozen model. `blocks` holds each block's PROJECTIONS, as [inputs, outputs] matrices.

    The first `fact_channels` of its last state show the case's facts (pretrain/head_start.py).
    `openers` are the tokens that a decision starts with: 1 for an approval's, -1 for a refusal's.
    """

    vocabulary: Vocabulary
    embedding: Array
    positions: Array
    blocks: list[list[Array]]
    fact_channels: int = 0
    sha256: str = ""
    openers: Mapping[int, int] = field(default_factory=dict)

    @property
    def matrices(self) -> list[Array]:
        """Every projection in order, then the output layer, which is the embedding turned over."""
        output = np.ascontiguousarray(self.embedding[: self.vocabulary.writable].T)
        return [*(matrix for block in self.blocks for matrix in block), output]

    @property
    def context(self) -> int:
        return len(self.positions)

    @property
    def size(self) -> int:
        blocks = sum(matrix.size for block in self.blocks for matrix in block)
        return self.embedding.size + self.positions.size + blocks


def save_base(base: Base, path: Path) -> None:
    from policylab.reports.outputs import write_whole  # Not at the top: the tab would pay for it.

    write_whole({path: base_bytes(base)})


def base_bytes(base: Base) -> bytes:
    """Half precision halves the download. The arithmetic is done in single precision."""
    about = {
        "format": FORMAT,
        "layers": len(base.blocks),
        "fact_channels": base.fact_channels,
        "openers": {base.vocabulary.tokens[token]: s for token, s in base.openers.items()},
        "tokens": list(base.vocabulary.tokens),
        "writable": base.vocabulary.writable,
        "screen": dict(base.vocabulary.screen),
        "facts": list(map(asdict, base.vocabulary.facts)),
    }
    arrays = {"embedding": base.embedding, "positions": base.positions}
    for index, block in enumerate(base.blocks):
        arrays |= {f"{index}.{name}": m for name, m in zip(PROJECTIONS, block, strict=True)}
    file = io.BytesIO()
    np.savez_compressed(
        file,
        allow_pickle=False,
        about=np.frombuffer(json.dumps(about).encode(), np.uint8),
        **{name: array.astype(np.float16) for name, array in arrays.items()},
    )
    return file.getvalue()


def load_base(path: Path) -> Base:
    try:
        return read_base(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path}: cannot read the base model: {error.strerror}.") from None


def read_base(data: bytes, name: str) -> Base:
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as file:
            about = json.loads(file["about"].tobytes())
            arrays = {k: file[k].astype(np.float32, order="C") for k in file.files if k != "about"}
        refuse_newer(about["format"], FORMAT, name)
        facts = tuple(FactTokens(**each) for each in about.get("facts", ()))
        vocabulary = Vocabulary(about["tokens"], about["writable"], about["screen"], facts)
        sha256 = hashlib.sha256(data).hexdigest()
        openers = (
            _LARKFIELD_OPENERS if sha256 == LARKFIELD_SHA256 else dict(about.get("openers", {}))
        )
        return Base(
            vocabulary,
            arrays["embedding"],
            arrays["positions"],
            [[arrays[f"{i}.{part}"] for part in PROJECTIONS] for i in range(about["layers"])],
            about["fact_channels"],
            sha256,
            {vocabulary.ids[word]: 1 if side > 0 else -1 for word, side in openers.items()},
        )
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(f"{name}: this is not a base model from `policylab pretrain`.") from None
