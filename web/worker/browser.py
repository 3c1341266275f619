"""The few things that a worker needs from the browser. Only this file needs Pyodide."""

from typing import Any

import js
import pyodide_js
from pyodide.ffi import to_js
from pyodide.http import pyfetch


async def download(url: str) -> bytes:
    response = await pyfetch(url)
    response.raise_for_status()
    data: bytes = await response.bytes()
    return data


async def instantiate(module: bytes) -> Any:
    """A WebAssembly module's exports, on Pyodide's own memory. None if the browser cannot run it."""
    code = to_js(module)
    if not js.WebAssembly.validate(code):
        return None
    js.heap = pyodide_js._module.memory  # Named, so that bench/memory.py can watch its size.
    imports = to_js({"env": {"memory": js.heap}}, dict_converter=js.Object.fromEntries)
    return (await js.WebAssembly.instantiate(code, imports)).instance.exports
