"""Python's first import in the tab, where it is installed as `sitecustomize`.

Even from bytecode, importing compiles: each regular expression, and the methods of each dataclass
and named tuple. The build starts a lab once and saves the results, which are looked up here by
their source. What is not found is compiled as usual.
"""

import _sre
import gc
import marshal
import os
import sys
import zipimport
from types import ModuleType, SimpleNamespace
from typing import Any

FILE = os.path.join(os.path.dirname(__file__), "precompiled.marshal")
found: dict[Any, Any] = {}
recording = not os.path.exists(FILE)


def install() -> None:
    gc.disable()  # Collecting while everything is imported finds nothing. entry.py ends this.
    setattr(zipimport.zipimporter, "get_filename", _zipped_file)  # noqa: B010 - mypy bars assigning.
    if not recording:
        with open(FILE, "rb") as file:
            found.update(marshal.loads(file.read()))
    import collections

    vars(collections)["eval"] = lambda source, *scopes: eval(_code(source, "eval"), *scopes)
    import re

    _look_up_patterns(vars(re)["_compiler"])
    import dataclasses

    vars(dataclasses)["exec"] = lambda source, *scopes: exec(_code(source, "exec"), *scopes)
    # PyScript would compile and import its Python API, of which our workers use nothing.
    sys.modules["pyscript"] = ModuleType("pyscript")


def _zipped_file(importer: zipimport.zipimporter, module: str) -> str:
    """The standard method loads the whole module to learn this, so each would be loaded twice."""
    ending = "/__init__.pyc" if importer.is_package(module) else ".pyc"
    return f"{importer.archive}/{importer.prefix}{module.rpartition('.')[2]}{ending}"


def _code(source: str, mode: str) -> Any:
    code = found.get(source) or compile(source, "<string>", mode)
    if recording:
        found[source] = code
    return code


def _look_up_patterns(compiler: Any) -> None:
    usual = compiler.compile
    last: list[tuple[Any, ...]] = []

    def look_up(pattern: Any, flags: int = 0) -> Any:
        if saved := found.get((pattern, flags)):
            return _sre.compile(pattern, *saved)
        compiled = usual(pattern, flags)
        if recording and isinstance(pattern, str | bytes):
            found[pattern, int(flags)] = last.pop()
        return compiled

    def note(pattern: Any, flags: int, code: list[int], *groups: Any) -> Any:
        last.append((int(flags), [int(word) for word in code], *groups))
        return _sre.compile(pattern, flags, code, *groups)

    compiler.compile = look_up
    if recording:
        compiler._sre = SimpleNamespace(**vars(_sre) | {"compile": note})


if __name__ == "sitecustomize":
    install()
