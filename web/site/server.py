"""Serving a built site from memory, on this machine only."""

import gzip
import hashlib
from contextlib import suppress
from functools import cache
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from policylab.scorer.errors import InputError
from policylab.web.site.archives import Files
from policylab.web.site.build import HASHED_FOLDER

USUAL_PORT = 8421

# Stated here, because a machine's own table can be wrong about scripts, and browsers are strict.
_COMPRESSIBLE = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".mjs": "text/javascript; charset=utf-8",
    ".py": "text/plain; charset=utf-8",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".wasm": "application/wasm",
}


class SiteServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, site: Files, port: int) -> None:
        self.site = site
        self.compressed = cache(lambda name: gzip.compress(site[name], 6, mtime=0))
        super().__init__(("127.0.0.1", port), _Handler)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}/"

    def sent(self, name: str, size: int) -> None:
        """Told of each body, for a subclass that measures downloads."""


def open_server(site: Files, port: int | None) -> SiteServer:
    """With no port given, the usual one if it is free: a browser keeps its downloads by port."""
    try:
        return SiteServer(site, USUAL_PORT if port is None else port)
    except (OSError, OverflowError) as error:
        if port is None:
            return SiteServer(site, 0)
        raise InputError(f"cannot serve on port {port}: {error}. Try --port 0.") from None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: SiteServer

    def handle(self) -> None:
        with suppress(ConnectionError):  # A tab that closes in mid-download is no fault.
            super().handle()

    def do_GET(self) -> None:
        name = unquote(urlsplit(self.path).path).lstrip("/") or "index.html"
        if name not in self.server.site:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        body, kind = self.server.site[name], _COMPRESSIBLE.get(PurePosixPath(name).suffix)
        headers = {"Content-Type": kind or "application/octet-stream", "Vary": "Accept-Encoding"}
        if HASHED_FOLDER.match(name):
            headers["Cache-Control"] = "max-age=31536000, immutable"
        else:
            headers["Cache-Control"] = "no-cache"
            headers["ETag"] = f'W/"{hashlib.sha256(body).hexdigest()[:16]}"'
        unchanged = self.headers.get("If-None-Match", "") == headers.get("ETag")
        if kind and "gzip" in self.headers.get("Accept-Encoding", ""):
            body, headers["Content-Encoding"] = self.server.compressed(name), "gzip"
        self.send_response(HTTPStatus.NOT_MODIFIED if unchanged else HTTPStatus.OK)
        for header in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(*header)
        self.end_headers()
        if not unchanged and self.command == "GET":
            self.wfile.write(body)
            self.server.sent(name, len(body))

    def do_HEAD(self) -> None:
        self.do_GET()

    def log_message(self, format: str, *args: object) -> None:
        """A line for each file would bury the address that the user needs."""
