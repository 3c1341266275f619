import gzip
import json
import re
import shutil
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from bench.harness import serving, site
from policylab.scorer.errors import InputError
from policylab.web.site import bytecode, runtime
from policylab.web.site.archives import unzip
from policylab.web.site.build import build_site, write_site
from policylab.web.site.server import open_server
from policylab.web.worker.core import precompiled


def test_hashed_files_are_compressed_and_kept_and_the_page_is_revalidated():
    with serving() as server:
        name = next(name for name in server.site if name.endswith("pyodide.asm.js"))
        with urlopen(Request(server.url + name, headers={"Accept-Encoding": "gzip"})) as response:
            assert "immutable" in response.headers["Cache-Control"]
            assert gzip.decompress(response.read()) == server.site[name]
        with urlopen(server.url) as response:
            again = Request(server.url, headers={"If-None-Match": response.headers["ETag"]})
        with pytest.raises(HTTPError, match="304"):
            urlopen(again)
        with pytest.raises(HTTPError, match="404"):
            urlopen(server.url + "../pyproject.toml")


def test_a_busy_port_is_a_clear_error():
    with open_server({}, 0) as first, pytest.raises(InputError, match="Try --port 0"):
        open_server({}, first.server_address[1])


def test_building_replaces_an_earlier_build_but_nobody_elses_page(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(InputError, match=r"index\.html is there already"):
        write_site(site(), tmp_path)
    assert (tmp_path / "index.html").read_text() == "mine"
    (tmp_path / "app-0123456789ab").mkdir()
    (tmp_path / "notes.txt").write_text("mine")
    write_site(site(), tmp_path)
    assert not (tmp_path / "app-0123456789ab").exists()
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_download_with_another_hash_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setenv("POLICYLAB_CACHE", str(tmp_path))
    real = runtime.PINS["micropip"]
    with pytest.raises(InputError, match="pinned hash"):
        runtime.fetch(runtime.Pin(real.requirement, real.file, "0" * 64))
    assert list(tmp_path.iterdir()) == []


def named(part):
    return next(data for name, data in site().items() if part in name)


def test_what_a_lab_starts_with_is_bytecode_and_leaves_room_under_ten_megabytes():
    solid = (unzip(named(f"{name}.zip"))["solid.zip"] for name in ("stdlib", "policylab", "lesson"))
    for archive in (named("/numpy-"), *solid):
        endings = {name.rpartition(".")[2] for name in unzip(archive)}
        assert "pyc" in endings
        assert "py" not in endings
    needs = json.loads(re.search(r"const PAGES = (.*);", site()["sw.js"].decode())[1])
    first = needs["index.html"]["needs"]
    assert not [
        name
        for name in first
        if re.search("micropip|kit.zip|reminders|onnx|workbench|own_lab|your", name)
    ]
    assert sum(len(gzip.compress(site()[name], 6)) for name in first) < 8_900_000


def test_no_script_has_the_ending_that_stock_nginx_does_not_know():
    assert not [name for name in site() if name.endswith(".mjs")]


_RECORD_OR_LOOK_UP = """
import marshal, precompiled
precompiled.install()
import collections, dataclasses, re
if not precompiled.recording:  # Compiling would now fail.
    re._compiler._code = precompiled.compile = None
amount = re.compile(r"(?P<sign>[$€])(\\d+) BACK", re.IGNORECASE).search("Get €48 back")
Point = dataclasses.make_dataclass("Point", ["x", ("y", int, 2)], frozen=True)
print(amount["sign"], amount[2], Point(1), collections.namedtuple("Pair", "a b")(3, 4))
with open(precompiled.FILE, "wb") as file:
    marshal.dump(precompiled.found, file)
"""


def test_patterns_and_classes_that_were_compiled_beforehand_behave_the_same(tmp_path):
    shutil.copy(precompiled.__file__, tmp_path)
    for _ in ("recording", "looking up"):
        command = [sys.executable, "-X", "utf8", "-c", _RECORD_OR_LOOK_UP]
        said = subprocess.check_output(command, cwd=tmp_path, encoding="utf-8")
        assert said == "€ 48 Point(x=1, y=2) Pair(a=3, b=4)\n"


@pytest.mark.slow
def test_bytecode_is_the_same_every_time_and_a_syntax_error_is_named(tmp_path, monkeypatch):
    built = named("policylab.zip")
    shutil.copytree(runtime.cache_folder(), tmp_path / "cache", ignore=lambda *_: ["bytecode"])
    monkeypatch.setenv("POLICYLAB_CACHE", str(tmp_path / "cache"))
    assert built in build_site(print).values()
    with pytest.raises(InputError, match=r'File "broken.py", line 2'):
        bytecode.library_zip({"broken.py": b"pass\ndef"})
