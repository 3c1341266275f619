"""Reading archives into memory, and writing zips whose bytes depend only on their content."""

import hashlib
import io
import tarfile
import zipfile
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

Files = dict[str, bytes]


def unpack(path: Path) -> Files:
    if path.suffix == ".whl":
        return unzip(path.read_bytes())
    with tarfile.open(path) as archive:
        readers = ((member.name, archive.extractfile(member)) for member in archive)
        return {name.removeprefix("package/"): file.read() for name, file in readers if file}


def unzip(data: bytes) -> Files:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


def zipped(content: Mapping[str, bytes], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(content):
            entry = zipfile.ZipInfo(name, date_time=(2026, 1, 1, 0, 0, 0))
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content[name], method)
    return buffer.getvalue()


def solid(content: Mapping[str, bytes]) -> bytes:
    """A zip that holds one file, an uncompressed zip of the rest. That is smaller, and the tab
    inflates it natively, in one go."""
    return zipped({"solid.zip": zipped(content, zipfile.ZIP_STORED)})


def fingerprint(content: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(content):
        digest.update(name.encode() + hashlib.sha256(content[name]).digest())
    return digest.hexdigest()[:12]


def own_files(package: str, *patterns: str) -> Files:
    """Files of one of our packages, by their path in it, installed or in a checkout."""
    root = Path(str(files(package)))
    paths = (path for pattern in patterns for path in root.glob(pattern))
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def under(folder: str, content: Mapping[str, bytes]) -> Files:
    return {f"{folder}/{name}": data for name, data in content.items()}


def own_code(patterns: Mapping[str, Sequence[str]]) -> Files:
    """Files of several of our packages, by their path under site-packages."""
    code: Files = {}
    for package, wanted in patterns.items():
        code |= under(package.replace(".", "/"), own_files(package, *wanted))
    return code


def write_files(content: Mapping[str, bytes], folder: Path) -> None:
    for name, data in content.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
