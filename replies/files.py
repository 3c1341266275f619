"""From paths and bytes to conversations. One bad file does not lose the others."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from policylab.replies.columns.finding import unknown_column
from policylab.replies.formats import grids, mail, text, xlsx
from policylab.replies.formats.conversations import conversations_of
from policylab.replies.formats.table import Table
from policylab.replies.messages import Document, LeftOut
from policylab.replies.pages import Page, missing_from
from policylab.replies.records import Reading
from policylab.replies.texts import decode
from policylab.scorer.conversation import Conversation
from policylab.scorer.errors import InputError
from policylab.scorer.facts import FactBook
from policylab.scorer.language.text import is_blank

MAX_BYTES = 100_000_000
MAX_FOLDER_DEPTH = 20

_OF_TEXT: dict[str, Callable[[str, str, Reading], list[Document]]] = {
    **dict.fromkeys((".txt", ".text", ".md", ".markdown"), text.read_text),
    **dict.fromkeys((".csv", ".tsv", ".tab"), grids.read_csv),
    **dict.fromkeys((".html", ".htm"), text.read_html),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), text.read_json),
}
_OF_BYTES = {
    ".xlsx": xlsx.read_xlsx,
    ".xlsm": xlsx.read_xlsx,
    ".eml": mail.read_eml,
    ".mbox": mail.read_mbox,
}
_FORMATS = ".txt, .md, .csv, .tsv, .xlsx, .eml, .mbox, .html, .json or .jsonl"


@dataclass(frozen=True)
class Source:
    """`content` gives a file's bytes, or pasted text. A file met in a folder is `incidental`."""

    name: str
    content: Callable[[], bytes | str]
    incidental: bool = False
    mails: Sequence["Source"] = ()  # If it stands for several files.


def with_mails_together(sources: Iterable[Source]) -> list[Source]:
    """One mail's sender is taken for an agent. That fails among mails that go both ways, which are
    read as one mailbox, so that the user is asked once who is on the team."""
    every = list(sources)
    if not mail.go_both_ways(filter(None, map(_bytes_of_a_mail, every))):
        return every
    mails = dict.fromkeys(filter(_bytes_of_a_mail, every))
    rest = [each for each in every if each not in mails]
    return [Source(f"{len(mails):,} mails", bytes, mails=tuple(mails)), *rest]


def _bytes_of_a_mail(source: Source) -> bytes:
    path = PurePath(source.name)
    if path.suffix.lower() == ".eml" and not path.name.startswith("."):
        with suppress(OSError, InputError):  # Reading it by itself names the cause.
            return data if isinstance(data := source.content(), bytes) else b""
    return b""


def read_sources(sources: Iterable[Source], reading: Reading) -> Iterator[Conversation]:
    sources, headings, pages = with_mails_together(sources), dict[str, None](), list[Page]()
    for source in sources:
        try:
            documents = documents_of(source, reading)
        except InputError as error:
            reading.problem(error)
            continue
        headings |= dict.fromkeys(heading for each in documents for heading in each.headings)
        pages += (page for each in documents for page in each.pages)
        # Better nothing than the wrong column.
        is_mistyped = len(sources) == 1 and bool(unknown_column(list(headings), reading))
        for document in documents:
            yield from conversations_of(document, reading, wait=is_mistyped)
    reading.missing += missing_from(pages)
    if unknown := unknown_column(list(headings), reading):
        reading.problem(unknown)


def records_in(source: Source, facts: FactBook) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row of a table that need not hold replies, with its place. Titles and totals are passed
    over, and a row that cannot be read is an error."""
    for table in documents_of(source, Reading(facts)):
        if not isinstance(table, Table):
            for each in table.read():
                error = each.error if isinstance(each, LeftOut) else None
                raise error or InputError(
                    f"{table.file}: this is not a table, nor a list of records."
                )
            continue
        for entry in table.entries():
            if not isinstance(entry, LeftOut):
                yield entry.source, dict(zip(table.headings, entry.cells, strict=False))
            elif entry.error:
                raise entry.error


def documents_of(source: Source, reading: Reading) -> list[Document]:
    name, path = source.name, PurePath(source.name)
    if source.mails:
        mails = ((each.name, _bytes_of_a_mail(each)) for each in source.mails)
        return mail.read_mails(mails, name, "Mails", reading)
    suffix = path.suffix.lower() or (".mbox" if path.name == "mbox" else "")
    known = suffix in _OF_TEXT or suffix in _OF_BYTES
    if source.incidental and (not known or path.name.startswith((".", "~$"))):
        reading.left_out[f"files of other types, such as {suffix or path.name}"] += 1
        return []
    try:
        content = source.content()
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}.") from None
    if suffix and not known:
        raise InputError(
            f"{name}: cannot read {suffix} files. Unpack it, or save it as {_FORMATS}."
        )
    if len(content) > MAX_BYTES:
        raise too_large(name)
    if suffix in _OF_BYTES and content.strip():
        data = content if isinstance(content, bytes) else content.encode(errors="replace")
        return _OF_BYTES[suffix](data, name, reading)
    if isinstance(content, bytes):
        content = decode(content, name, reading.mapping.encoding)
    if is_blank(content := content.removeprefix("\ufeff")):
        reading.left_out["empty files"] += 1
        return [Document(name, "Empty file")]
    return _OF_TEXT.get(suffix, text.read_text)(content, name, reading)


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
