import gzip
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from bench.harness import serving, site
from policylab.scorer.errors import InputError
from policylab.web.site import runtime
from policylab.web.site.build import write_site
from policylab.web.site.server import open_server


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
