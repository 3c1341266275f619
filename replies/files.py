"""From paths and bytes to conversations. One bad file does not lose the others."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePath

from policylab.replies.conversations import conversations_of, set_aside
from policylab.replies.dialogues import are_dialogues, read_dialogues
from policylab.replies.mail import go_both_ways, is_a_mail, read_eml, read_emls, read_mbox
from policylab.replies.mapping import ROLES
from policylab.replies.nested import read_json
from policylab.replies.parts import AN_AGENT, HTML, PLAIN, Part, Said, Thread
from policylab.replies.picks import heading_among, split_pick
from policylab.replies.records import Account, Reading
from policylab.replies.rows import SAMPLE, Table
from policylab.replies.tables import read_csv, separator_in
from policylab.replies.texts import decode, split_replies
from policylab.replies.workbooks import read_xlsx
from policylab.scorer.conversation import Conversation
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.language.text import is_blank

MAX_BYTES = 100_000_000
MAX_FOLDER_DEPTH = 20


class _Pieces(Part):
    """Replies with a line of three hyphens between them."""

    def __init__(self, file: str, text: str) -> None:
        super().__init__(file, "Plain text", only_replies=True)
        self._text = text

    def threads(self) -> Iterator[Thread]:
        pieces = (piece for piece in split_replies(self._text) if not is_blank(piece))
        for number, piece in enumerate(pieces, 1):
            yield Thread([Said(AN_AGENT, piece, f"{self.file}, reply {number}", form=PLAIN)])


def _read_text(text: str, file: str, reading: Reading) -> list[Part]:
    pieces = list(islice(split_replies(text), SAMPLE))
    if len(pieces) == 1 and is_a_mail(text):
        return read_eml(text.encode(errors="replace"), file, reading)
    if separator := separator_in(text, reading):
        return read_csv(text, file, reading, separator)
    if are_dialogues([piece.strip() for piece in pieces]):
        return read_dialogues(text, file)
    return [_Pieces(file, text)]


def _read_html(html: str, file: str, reading: Reading) -> list[Part]:
    return [
        Part(file, "HTML mail", [Thread([Said(AN_AGENT, html, file, form=HTML)])], is_mail=True)
    ]


_OF_TEXT: dict[str, Callable[[str, str, Reading], list[Part]]] = {
    **dict.fromkeys((".txt", ".text", ".md", ".markdown"), _read_text),
    **dict.fromkeys((".csv", ".tsv", ".tab"), read_csv),
    **dict.fromkeys((".html", ".htm"), _read_html),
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
    mails: Sequence["Source"] = ()  # If it stands for several files.


def with_mails_together(sources: Iterable[Source]) -> list[Source]:
    """One mail's sender is taken for an agent. That fails among mails that go both ways, which are
    read as one mailbox, so that the user is asked once who is on the team."""
    every = list(sources)
    if not go_both_ways(filter(None, map(_bytes_of_a_mail, every))):
        return every
    mails = dict.fromkeys(filter(_bytes_of_a_mail, every))
    rest = [each for each in every if each not in mails]
    return [Source(f"{len(mails):,} mails", bytes, mails=tuple(mails)), *rest]


def _bytes_of_a_mail(source: Source) -> bytes | None:
    path = PurePath(source.name)
    if path.suffix.lower() == ".eml" and not path.name.startswith("."):
        with suppress(OSError, InputError):  # Reading it by itself names the cause.
            return data if isinstance(data := source.content(), bytes) else None
    return None


def read_sources(sources: Iterable[Source], reading: Reading) -> Iterator[Conversation]:
    sources, headings = with_mails_together(sources), list[str]()
    for source in sources:
        try:
            parts = parts_of(source, reading)
        except InputError as error:
            reading.problem(error)
            continue
        headings += (
            heading for part in parts if isinstance(part, Table) for heading in part.headings
        )
        headings = list(dict.fromkeys(headings))
        is_mistyped = len(sources) == 1 and unknown_column(headings, reading)
        for part in parts:
            if is_mistyped:  # Better nothing than the wrong column.
                reading.accounts.append(Account(part.file))
                set_aside(part, reading)
            else:
                yield from conversations_of(part, reading)
    if unknown := unknown_column(headings, reading):
        reading.problem(unknown)


def unknown_column(headings: Sequence[str], reading: Reading) -> InputError | None:
    """Each pick has to name a column of some table, if there are tables."""
    for pick in reading.columns if headings else ():
        role, wanted = split_pick(pick, reading.facts)
        if wanted and not heading_among(wanted, headings):
            if role == "reply" and "=" in wanted and wanted == pick:
                role = pick.partition("=")[0]
                known = [*ROLES, *reading.facts.types]
                return InputError(f'"{role}" is no role, and no fact. {suggest(role, known)}')
            return InputError(f'there is no column "{wanted}". {suggest(wanted, headings[:40])}')
    return None


def parts_of(source: Source, reading: Reading) -> list[Part]:
    name, path = source.name, PurePath(source.name)
    if source.mails:
        return read_emls(
            ((each.name, _bytes_of_a_mail(each) or b"") for each in source.mails), name
        )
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
    text = (
        content.removeprefix("\ufeff")
        if isinstance(content, str)
        else decode(content, name, reading.encoding)
    )
    if is_blank(text):
        reading.left_out["empty files"] += 1
        return [Part(name, "Empty file")]
    return _OF_TEXT.get(suffix, _read_text)(text, name, reading)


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
