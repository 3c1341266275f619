"""The shipped adapter that reads a rulebook's own sentences. It holds only for one reader."""

from policylab.meaning import files
from policylab.meaning.adapter import Adapter
from policylab.scorer.meanings import ReaderError


def as_bytes(adapter: Adapter, card: files.Card) -> bytes:
    return _mark(card) + adapter.as_bytes()


def adapter_from(data: bytes, card: files.Card) -> Adapter:
    mark = _mark(card)
    if data.startswith(mark) and (adapter := Adapter.from_bytes(data.removeprefix(mark))):
        return adapter
    raise ReaderError(
        "the file with which rulebooks are read is damaged, or was fitted to another sentence "
        "reader. Install policylab again."
    )


def _mark(card: files.Card) -> bytes:
    return f"{card.sha256[files.NETWORK]}\n".encode()
