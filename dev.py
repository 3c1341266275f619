"""Set-up and everyday commands. It needs Python 3.11+ and npm, and installs the rest in .venv.

python dev.py run [ARGUMENTS]     serve the lab; arguments go to `policylab`
python dev.py test [--full]       lint, types and tests; other arguments go to pytest
python dev.py lint                lint and types alone
python dev.py bench NAME [...]    run bench/NAME.py
python dev.py lock                move every library to its newest allowed version
python dev.py kernels             rebuild the WebAssembly modules in static/
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(BIN / "python")
PIP_INSTALL = (PYTHON, "-m", "pip", "install", "--quiet")
LOCK, KIT = ROOT / "constraints.txt", ROOT / "kit" / "scripts"
LOCK_HEAD = "# The versions that were tested together. `python dev.py lock` writes this file.\n"
# Each program that the tests need, and Debian's package for it.
PROGRAMS = {"bwrap": "bubblewrap", "zsh": "zsh", "/usr/bin/python3": "python3", "git": "git"}
PROGRAMS |= {"pgrep": "procps", "ss": "iproute2", "/usr/sbin/nginx": "nginx"}
# tests/conftest.py sets the order.
BY_FILE_IN_ORDER = ("--numprocesses=2", "--dist=loadfile", "--no-loadscope-reorder")


def call(*command: str, output: "IO[bytes] | None" = None, **environment: str) -> None:
    env = {**os.environ, **environment}
    if status := subprocess.call(command, cwd=ROOT, env=env, stdout=output, stderr=output):
        sys.exit(status)


def make_venv() -> None:
    create = [sys.executable, "-m", "venv", str(VENV)]
    if not shutil.which("pip", path=str(BIN)) and subprocess.call(create):
        sys.exit("Python's venv module is missing. On Debian: apt install python3-venv")


def install(*extras: str) -> None:
    """At the locked versions. Only when they have changed, or more is asked for than last time."""
    if not shutil.which("npm"):
        sys.exit("npm is missing. It comes with Node.js: https://nodejs.org")
    make_venv()
    described = (ROOT / "pyproject.toml").read_bytes() + LOCK.read_bytes()
    wanted = hashlib.sha256(described + bytes(ROOT)).hexdigest()
    stamps = [VENV / f"installed-{extra}" for extra in ("base", *extras)]
    if not all(stamp.exists() and stamp.read_text() == wanted for stamp in stamps):
        print("Installing into .venv...", file=sys.stderr)
        target = f".[{','.join(extras)}]" if extras else "."
        call(*PIP_INSTALL, "--no-compile", "--constraint", LOCK.name, "--editable", target)
        for stamp in stamps:
            stamp.write_text(wanted)


def lock() -> None:
    """The kit gets the versions that the tests run with, of the libraries that it needs."""
    kit = (KIT / "requirements.txt").read_text().splitlines()
    needs = [line.split("#")[0] for line in kit if line[:1].isalpha()]
    LOCK.write_text(resolved(".[dev,tune,audit,bench,reader]", *needs))
    (KIT / LOCK.name).write_text(resolved("--constraint", LOCK.name, *needs))
    print("Locked. Run `python dev.py test --full` before you commit.", file=sys.stderr)


def resolved(*requirements: str) -> str:
    """Names and versions alone, so that a lock holds for any registry, platform and build."""
    with TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        call(*PIP_INSTALL, "--dry-run", "--ignore-installed", f"--report={report}", *requirements)
        found = [each["metadata"] for each in json.loads(report.read_bytes())["install"]]
    versions = {re.sub(r"[-_.]+", "-", it["name"]).lower(): it["version"] for it in found}
    versions.pop("policylab", None)
    return LOCK_HEAD + "".join(f"{n}=={v.split('+')[0]}\n" for n, v in sorted(versions.items()))


def apt_install(*packages: str) -> bool:
    """Only as root on Debian and its kin. Nobody else's system is changed without asking."""
    if not (shutil.which("apt-get") and os.geteuid() == 0):
        return False
    quiet = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    subprocess.call(["apt-get", "update", "-qq"], env=quiet)
    command = ["apt-get", "install", "-qq", "--yes", *packages]
    return subprocess.call(command, env=quiet, stdout=subprocess.DEVNULL) == 0


def install_programs() -> None:
    """Chromium and the others. The tests name what is still missing."""
    wanted = {} if has_chromium() else {"chromium": "chromium"}
    if missing := [p for name, p in (wanted | PROGRAMS).items() if not shutil.which(name)]:
        installed = apt_install(*missing)
        if installed and "nginx" in missing:  # Debian starts it. The tests run one of their own.
            subprocess.call(["invoke-rc.d", "--quiet", "nginx", "stop"])
            subprocess.call(["update-rc.d", "nginx", "disable"])


def has_chromium() -> bool:
    return any(
        map(shutil.which, (os.getenv("POLICYLAB_CHROMIUM", ""), "chromium", "google-chrome"))
    )


def install_with_programs(*extras: str) -> None:
    with ThreadPoolExecutor() as beside:
        programs = beside.submit(install_programs)
        install(*extras)
        programs.result()
    if not has_chromium() and subprocess.call([PYTHON, "-m", "playwright", "install", "chromium"]):
        sys.exit("Chromium is missing. Install it, or name its program in POLICYLAB_CHROMIUM.")


def keep_bytecode() -> None:
    """Nothing is compiled at install, so without this every child would compile its libraries."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("PYTHONPYCACHEPREFIX", str(VENV / "bytecode"))


def link_packages() -> str:
    """mypy and import-linter cannot follow setuptools' package-dir table, so they get links."""
    import tomllib

    links = ROOT / "build" / "typing"
    shutil.rmtree(links, ignore_errors=True)
    (links / "policylab").mkdir(parents=True)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    folders = [ROOT / name for name in project["tool"]["setuptools"]["package-dir"].values()]
    for source in (*folders[0].glob("*.py"), *folders[1:]):
        (links / "policylab" / source.name).symlink_to(source, source.is_dir())
    return str(links)


def check_style() -> None:
    call(PYTHON, "-m", "ruff", "check", ".")
    call(PYTHON, "-m", "ruff", "format", "--check", ".")


def check_types_and_imports(output: "IO[bytes] | None" = None) -> None:
    links, mypy = link_packages(), (PYTHON, "-m", "mypy")
    call(*mypy, "-p", "policylab", output=output, MYPYPATH=links)
    programs = ("dev.py", "bench", "examples", "kit/scripts", "engine/kernels")
    call(*mypy, *programs, output=output, MYPYPATH=links)
    # The page's modules import each other by their bare names, as they do on MicroPython.
    call(*mypy, "--explicit-package-bases", "web/page", output=output, MYPYPATH="web/page")
    call(str(BIN / "lint-imports"), output=output, PYTHONPATH=links)


def lint() -> None:
    check_style()
    check_types_and_imports()


def test(*arguments: str) -> None:
    """Types are checked beside the tests, and reported after them. Either can fail the run."""
    check_style()
    with TemporaryFile() as report, ThreadPoolExecutor() as beside:
        types = beside.submit(check_types_and_imports, report)
        try:
            call(PYTHON, "-m", "pytest", *BY_FILE_IN_ORDER, *arguments)
        finally:
            wait([types])
            report.seek(0)
            print(report.read().decode(errors="replace"), end="")
        types.result()


def extras_for(arguments: "tuple[str, ...]") -> "list[str]":
    """What this command of `policylab` needs."""
    command, flags = arguments[:1], {argument.partition("=")[0] for argument in arguments}
    is_audit = command == ("audit",)
    local = command in (("tune",), ("reply",)) or (is_audit and "--model" in flags)
    needed = {
        "tune": local and "--url" not in flags,
        "audit": bool(flags & {"--url", "--judge-url"}),
    }
    return [extra for extra in needed if needed[extra]]


def main(command: str = "", *arguments: str) -> None:
    if command == "run":
        install(*extras_for(arguments))
        program = [PYTHON, "-m", "policylab", *arguments]
        if os.name == "posix":  # Become it, so that a signal to this process stops the server.
            os.execv(PYTHON, program)
        sys.exit(subprocess.call(program))
    elif command == "lint":
        install("dev", "tune", "audit")
        keep_bytecode()
        lint()
    elif command == "test":
        compiler = ["kernels"] if "--full" in arguments else []
        install_with_programs("dev", "tune", "audit", *compiler)
        keep_bytecode()
        test(*arguments)
    elif command == "bench" and arguments:
        install_with_programs("dev", "tune", "audit", "bench")
        keep_bytecode()
        call(PYTHON, "-m", f"bench.{arguments[0]}", *arguments[1:])
    elif command == "lock":
        make_venv()
        lock()
    elif command == "kernels":
        install("kernels")
        call(PYTHON, "engine/kernels/build.py", *arguments)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 - this file has to run on older ones to say so
        sys.exit(f"Python 3.11 or newer is needed, and this is {sys.version.split()[0]}.")
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
