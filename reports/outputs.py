"""Writing files. An output never replaces an input, and a whole file never becomes half of one.

A file is written beside its place and then renamed. `-` is standard output. Whatever goes wrong
with the disk is an OSError that names the file as the user gave it.
"""

import errno
import io
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, BinaryIO

from policylab.scorer.errors import InputError

_OPENING = 8  # Bytes, in which one kind of output always starts alike.


@contextmanager
def writing(path: Path, inputs: Iterable[Path]) -> Iterator[BinaryIO]:
    """A file that reaches `path` when the block ends without an error, and not before.

    `inputs` are the files and folders that the command reads. Until the block ends the file has no
    name, so a command that reads the folder does not meet it, and a kill leaves nothing behind.
    """
    check_output(path, inputs := list(inputs))
    with _spool(path) as spool:
        with io.BufferedWriter(_Naming(spool.fileno(), path)) as file:
            yield file
        spool.seek(0)
        _refuse_a_neighbour(path, spool.read(_OPENING), inputs)
        spool.seek(0)
        _publish({path: spool})


def write_whole(content: Mapping[Path, bytes], inputs: Iterable[Path] = ()) -> None:
    """Files that belong together. None is replaced until all of them are on the disk."""
    inputs = list(inputs)
    for path, data in content.items():
        check_output(path, inputs)
        _refuse_a_neighbour(path, data[:_OPENING], inputs)
    _publish({path: io.BytesIO(data) for path, data in content.items()})


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse now, and not after ten minutes of work, what could not or must not be written."""
    with _naming(path):
        if path.is_dir() and not is_standard_output(path):
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        if not _is_stream(path):
            with suppress(FileNotFoundError):
                _refuse_inputs(path, path.stat(), inputs)
                path.open("r+b").close()  # Renaming would replace even a read-only file.
            _spool(path).close()


def refuse_to_replace(
    path: Path, content: bytes | None = None, way_out: str = "Choose another output"
) -> None:
    """For an output that may hold someone's work. The same `content` may be written again."""
    if not _is_stream(path) and _opening(path) and path.read_bytes() != content:
        raise InputError(
            f"{path}: this file is there already, and may hold your work. "
            f"{way_out}, or delete it first."
        )


def refuse_a_wildcards_first(path: Path, following: Path) -> None:
    """For an output that was named ahead of the inputs. Chats start as a training file does, so
    only their order tells `-o in/*.jsonl` from a second run."""
    is_beside = (path.parent, path.suffix) == (following.parent, following.suffix)
    comes_before = path.name < following.name or path.name.lower() < following.name.lower()
    if is_beside and comes_before and _opening(path) and _opening(path) == _opening(following):
        raise InputError(
            f"{path}: this looks like one more input, the first that a wildcard matched. "
            "If it is the output, put -o after the inputs."
        )


def is_standard_output(path: Path) -> bool:
    return path.as_posix() in ("-", "/dev/stdout")


def _refuse_inputs(path: Path, output: os.stat_result, inputs: Iterable[Path]) -> None:
    """Files are compared by identity, so no link and no other spelling of a name gets through."""
    for given in inputs:
        if _is_same(output, 0 if str(given) == "-" else given):
            raise InputError(f"{path}: this is one of the inputs. Choose another output.")
        if any(_is_same(output, file) for file in _files_in(given)):
            raise InputError(
                f"{path}: this is one of the inputs, as a file of the folder {given}. "
                "Choose an output outside that folder."
            )


def _refuse_a_neighbour(path: Path, opening: bytes, inputs: Iterable[Path]) -> None:
    """In `-o in/*.csv` the shell makes the first file the output. An earlier output starts alike."""
    like_it = (given for given in inputs if path.suffix and given.suffix == path.suffix)
    is_beside = any(given.parent == path.parent for given in like_it)
    if is_beside and _opening(path) not in (opening, b""):
        raise InputError(
            f"{path}: this looks like one more input, and not like an earlier output. "
            "Choose another output, or delete it first."
        )


def _opening(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with _naming(path), path.open("rb") as file:
        return file.read(_OPENING)


def _is_same(output: os.stat_result, file: Path | int) -> bool:
    try:
        return os.path.samestat(output, os.stat(file))
    except OSError:  # An input that is missing is for its reader to report.
        return False


def _files_in(folder: Path) -> Iterator[Path]:
    """Those that a command may read: not the hidden ones, nor those in linked folders."""
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in files if not name.startswith("."))


def _is_stream(path: Path) -> bool:
    """A pipe, a device or an open descriptor, which cannot be replaced by renaming."""
    if is_standard_output(path) or path.as_posix().startswith(("/dev/fd/", "/dev/stderr")):
        return True
    return path.exists() and not path.is_file()


def _spool(path: Path) -> IO[bytes]:
    with _naming(path):
        folder = None if _is_stream(path) else _place(path).parent
        return tempfile.TemporaryFile(dir=folder, prefix=".", buffering=0)


def _place(path: Path) -> Path:
    """A link stays a link, and the file that it leads to is replaced."""
    return Path(os.path.realpath(path))


def _publish(content: Mapping[Path, IO[bytes]]) -> None:
    drafts = {}
    with ExitStack() as litter:
        for path, source in content.items():
            with _naming(path):
                if _is_stream(path):
                    _pour(source, path)
                    continue
                drafts[path] = _place(path).with_name(f".{os.urandom(6).hex()}.part")
                litter.callback(drafts[path].unlink, missing_ok=True)
                _draft(source, drafts[path], like=path)
        for path, draft in drafts.items():
            with _naming(path):
                draft.replace(_place(path))


def _pour(source: IO[bytes], path: Path) -> None:
    if is_standard_output(path):
        sys.stdout.flush()
        shutil.copyfileobj(source, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    else:
        with path.open("ab") as stream:
            shutil.copyfileobj(source, stream)


def _draft(source: IO[bytes], draft: Path, like: Path) -> None:
    with draft.open("xb") as file:
        if like.exists():  # Before anything is written: the earlier file may be private.
            with suppress(PermissionError):  # A memory stick's file system has no modes.
                draft.chmod(stat.S_IMODE(like.stat().st_mode))
        shutil.copyfileobj(source, file)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


class _Naming(io.FileIO):
    """Only errors of writing get the output's name, and not whatever else its block raises."""

    def __init__(self, descriptor: int, path: Path) -> None:
        super().__init__(descriptor, "wb", closefd=False)
        self._path = path

    def write(self, data: Any) -> int:
        with _naming(self._path):
            return super().write(data)
