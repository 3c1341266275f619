"""Static hosts on loopback, and a stand-in site: the real loaders around no Python at all."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Semaphore, Thread
from unittest.mock import patch

from policylab.web.site import pages
from policylab.web.site.build import assemble, write_site

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
WHEEL = "numpy-1-py3-none-any.whl"
MODEL = bytes(range(256)) * 400
_TEMPLATE = """<!doctype html><html lang="en"><head>$head<title>$text</title></head><body>$nav
<h1>$text</h1><output></output><p id="status"></p><progress id="progress" value="0"></progress>
<div id="failure" role="alert" hidden><span id="failure-text"></span><button id="retry">Try again</button></div>"""
# In PyScript's place. It shows the text of the script that it is given to run.
_CORE = b"""
const writeFile = (name, text) => (document.querySelector("output").textContent = text);
const FS = { writeFile, mkdirTree() {}, cwd: () => "" };
export const hooks = { main: { onReady: { add: (hook) => setTimeout(hook, 0, { interpreter: { FS } }) } } };
export const PyWorker = () => new Promise(() => {});
"""


def stand_in(version, stall_seconds=20, hold_seconds=0):
    """Three pages. Its wheel and its optional model are the same in every version."""
    real = pages._text

    def text(name):
        found = _TEMPLATE if name == "stand-in" else real(name)
        found = found.replace("HOLD_SECONDS = 4", f"HOLD_SECONDS = {hold_seconds}")
        return found.replace("STALL_SECONDS = 20", f"STALL_SECONDS = {stall_seconds}")

    runtime = {"pyscript/core.js": _CORE, f"pyodide/{WHEEL}": b"wheel " * 50_000}
    app = {
        name: real(name).encode() for name in ("workers.js", "files.js", "storage.js", "screen.js")
    } | {
        "scripts.json": json.dumps({"main.py": f"Running {version}"}).encode(),
        "policylab.zip": f"code {version}".encode() * 1000,
        "kit.zip": f"kit {version}".encode(),
        "optional.onnx": MODEL,
    }
    listed = [
        pages.Page(name, f"{name}.html", name, "stand-in", {"text": f"{name} {version}"}, main)
        for name, main in (("index", "main.py"), ("inbox", "main.py"), ("terminal", ""))
    ]
    with patch.object(pages, "_text", text):
        return assemble(runtime, app, listed)


class Host(ThreadingHTTPServer):
    """`http.server` over a folder. `faults` maps a part of a path to one of _Handler's faults."""

    request_queue_size = 64

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=folder))
        self.folder, self.faults, self.asked, self.closing = folder, {}, [], Event()
        self.strips_html, self.next_part = False, Semaphore(0)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/class/"

    def publish(self, site, days_ago=0, under="class"):
        write_site(site, self.folder / under)
        for path in self.folder.rglob("*"):
            os.utime(path, (time.time() - 86_400 * days_ago,) * 2)

    def times_asked(self, name):
        return sum(name in path for path in self.asked)


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        host = self.server
        host.asked.append(self.path)
        fault = next((fault for part, fault in host.faults.items() if part in self.path), None)
        with suppress(ConnectionError):
            if fault:
                getattr(self, fault)()
            elif host.strips_html and self.path.endswith(".html"):
                self.answer(308, Location=self.path.removesuffix(".html").removesuffix("index"))
            else:
                if host.strips_html and Path(self.translate_path(self.path + ".html")).exists():
                    self.path += ".html"
                super().do_GET()

    def answer(self, status, body=b"", length=None, **headers):
        self.send_response(status)
        for name, value in {"Content_Length": length or len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def right_bytes(self):
        return Path(self.translate_path(self.path)).read_bytes()

    def filtered(self):
        self.answer(
            200, b"<h1>Blocked</h1>", Content_Type="text/html", Cache_Control="max-age=9999"
        )

    def altered(self):
        self.answer(200, self.right_bytes()[:-1] + b"?")

    def cut_short(self):
        self.answer(200, self.right_bytes()[:-100], len(self.right_bytes()))

    def stalled_half_way(self):
        self.cut_short()
        self.silent()

    def in_three_parts(self):
        """Each later part waits until the test lets it go."""
        body = self.right_bytes()
        self.answer(200, body[:2000], len(body))
        for part in (body[2000:4000], body[4000:]):
            self.server.next_part.acquire(timeout=30)
            self.wfile.write(part)

    def silent(self):
        self.server.closing.wait()

    def busy(self):
        self.answer(503, b"Busy")

    def unreachable(self):
        """The connection closes with no answer."""

    def log_message(self, *_):
        pass


@contextmanager
def plain_host(folder):
    with Host(folder) as host:
        Thread(target=host.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield host
        finally:
            host.closing.set()
            host.shutdown()


@contextmanager
def stock_nginx(folder):
    """Serves folder/www with Debian's types and settings. Gives its address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            include /etc/nginx/mime.types; default_type application/octet-stream;
            sendfile on; gzip on; access_log off;
            {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
            server {{ listen 127.0.0.1:{port}; root www; }}
        }}""")
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            while not (folder / "nginx.pid").exists():  # Written once it listens.
                assert nginx.poll() is None
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}/"
        finally:
            nginx.terminate()
