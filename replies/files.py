"""From paths and bytes to conversations. One bad file does not lose the others."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath

from policylab.replies.chats import read_json
from policylab.replies.mail import read_eml, read_mbox
from policylab.replies.records import Conversation, Reading
from policylab.replies.tables import read_csv, read_xlsx
from policylab.replies.texts import decode, read_html, read_text
from policylab.scorer.errors import InputError

MAX_BYTES = 100_000_000
MAX_FOLDER_DEPTH = 20

_OF_TEXT = {
    **dict.fromkeys((".txt", ".text", ".md", ".markdown"), read_text),
    **dict.fromkeys((".csv", ".tsv", ".tab"), read_csv),
    **dict.fromkeys((".html", ".htm"), read_html),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json),
}
_OF_BYTES = {".xlsx": read_xlsx, ".xlsm": read_xlsx, ".eml": read_eml, ".mbox": read_mbox}
_FORMATS = ".txt, .md, .csv, .tsv, .xlsx, .eml, .mbox, .html, .json or .jsonl"


@dataclass(frozen=True)
class Source:
    """`content` gives a file's bytes, or pasted text. A file met in a folder is `incidental`."""

    name: str
    content: Callable[[], bytes | str]
    incidental: bool = False


def read_sources(sources: Iterable[Source], reading: Reading) -> Iterator[Conversation]:
    for source in sources:
        try:
            yield from _read(source, reading)
        except InputError as error:
            reading.problem(error)
        except OSError as error:
            reading.problem(InputError(f"{source.name}: {error.strerror}."))


def _read(source: Source, reading: Reading) -> Iterator[Conversation]:
    name, path = source.name, PurePath(source.name)
    suffix = path.suffix.lower() or (".mbox" if path.name == "mbox" else "")
    known = suffix in _OF_TEXT or suffix in _OF_BYTES
    if source.incidental and (not known or path.name.startswith((".", "~$"))):
        reading.left_out[f"files of other types, such as {suffix or path.name}"] += 1
        return
    content = source.content()
    if suffix and not known:
        raise InputError(
            f"{name}: cannot read {suffix} files. Unpack it, or save it as {_FORMATS}."
        )
    if len(content) > MAX_BYTES:
        raise too_large(name)
    if not content.strip():
        reading.left_out["empty files"] += 1
    elif isinstance(content, bytes) and suffix in _OF_BYTES:
        yield from _OF_BYTES[suffix](content, name, reading)
    else:
        content = content if isinstance(content, str) else decode(content, name)
        yield from _OF_TEXT.get(suffix, read_text)(content, name, reading)


def too_large(name: str) -> InputError:
    return InputError(f"{name}: a file may have {MAX_BYTES // 10**6} MB at most. Split it.")


def sources_at(path: Path, reading: Reading, depth: int = 0) -> Iterator[Source]:
    """A file, or the files in a folder and below it, in order of name."""
    if not os.path.isdir(path):
        if depth == 0 or os.path.isfile(path):
            yield Source(str(path), partial(bytes_of, path), incidental=depth > 0)
    elif depth > MAX_FOLDER_DEPTH:
        reading.problem(InputError(f"{path}: folders may be {MAX_FOLDER_DEPTH} deep at most."))
    elif depth and (path.is_symlink() or path.name.startswith((".", "__MACOSX"))):
        reading.left_out["hidden and linked folders"] += 1
    else:
        try:
            inside = sorted(path.iterdir())
        except OSError as error:
            reading.problem(InputError(f"{path}: {error.strerror}."))
            return
        for each in inside:
            yield from sources_at(each, reading, depth + 1)


def bytes_of(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise too_large(str(path))
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)
