"""Where the browser keeps what is too large for its local storage: bases, and a checkpoint."""

from typing import Any

CHECKPOINT = "pretraining"


class Shelf:
    """`failed` says that something could not be written. See web/page/own_lab/bases.js."""

    def __init__(self, script: Any) -> None:
        self._script = script

    @classmethod
    async def opened(cls, app: str) -> "Shelf":
        import js

        return cls(await js.Function.new("address", "return import(address)")(f"{app}bases.js"))

    @property
    def failed(self) -> bool:
        return bool(self._script.failed)

    async def get(self, name: str) -> bytes:
        return bytes((await self._script.get(name)).to_bytes())

    def put(self, name: str, data: bytes) -> None:
        """It is written while the work goes on."""
        from pyodide.ffi import to_js

        self._script.put(name, to_js(data))
