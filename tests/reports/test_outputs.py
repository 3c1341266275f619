import io
import os
import resource
import stat
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from policylab.reports.outputs import check_output, write_whole, writing
from policylab.scorer.errors import InputError


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in/deep").mkdir(parents=True)
    Path("in/deep/jan.csv").write_bytes(b"replies")
    Path("out").write_bytes(b"earlier")


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def write(path, *inputs, data=b"new"):
    with writing(Path(path), map(Path, inputs)) as file:
        file.write(data)


@contextmanager
def a_disk_that_fills_at(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("given", ["in/deep/jan.csv", "in", ".", "soft", "hard", "linked", "links"])
@pytest.mark.parametrize("output", ["in/deep/jan.csv", "in/../in/deep/jan.csv", "soft", "hard"])
def test_an_input_is_refused_as_the_output_by_whatever_name(output, given):
    Path("soft").symlink_to("in/deep/jan.csv")
    Path("hard").hardlink_to("in/deep/jan.csv")
    Path("linked").symlink_to("in")
    Path("links").mkdir()
    Path("links/one.csv").symlink_to("../in/deep/jan.csv")
    before = everything()
    with pytest.raises(InputError, match=f"^{output}: this is one of the inputs"):
        write(output, "missing", given)
    assert everything() == before


def test_a_new_file_may_go_into_an_input_folder_and_is_not_there_while_that_is_read():
    with writing(Path("in/new.jsonl"), [Path("in")]) as file:
        file.write(b"new" * 10_000)
        assert os.listdir("in") == ["deep"]
    assert Path("in/new.jsonl").read_bytes() == b"new" * 10_000


@pytest.mark.parametrize("error", [InputError("bad"), KeyboardInterrupt(), OSError(5, "Other")])
def test_an_error_in_the_block_keeps_the_earlier_file_and_its_own_words(error):
    before = everything()
    with pytest.raises(type(error)) as raised, writing(Path("out"), []) as file:
        file.write(b"new" * 10_000)
        raise error
    assert raised.value is error
    assert everything() == before


@pytest.mark.parametrize("size", [2_000, 2_000_000])
def test_a_full_disk_keeps_the_earlier_file_and_is_named(size):
    before = everything()
    with pytest.raises(OSError) as raised, a_disk_that_fills_at(1_000):
        write("out", data=b"x" * size)
    assert raised.value.filename == "out"
    assert everything() == before


def test_files_that_belong_together_are_all_replaced_or_none():
    before = everything()
    with pytest.raises(OSError) as raised, a_disk_that_fills_at(1_000):
        write_whole({Path("out"): b"new", Path("large"): b"x" * 2_000})
    assert (raised.value.filename, everything()) == ("large", before)
    write_whole({Path("out"): b"new", Path("large"): b"x"})
    assert everything() == before | {Path("out"): b"new", Path("large"): b"x"}


@pytest.mark.parametrize("output", ["missing/out", "in", "out/below", "loop"])
def test_a_place_that_cannot_be_written_is_named_before_the_work(output):
    Path("loop").symlink_to("loop")
    with pytest.raises(OSError) as raised:
        check_output(Path(output), [])
    assert raised.value.filename == output


def test_a_link_stays_a_link_and_a_private_file_stays_private():
    Path("out").chmod(0o600)
    Path("link").symlink_to("out")
    write("link")
    assert Path("link").is_symlink() and Path("out").read_bytes() == b"new"
    assert stat.S_IMODE(Path("out").stat().st_mode) == 0o600


def test_a_new_file_has_the_usual_mode_and_may_be_written_as_text():
    with writing(Path("new"), []) as file, io.TextIOWrapper(file, "utf-8") as text:
        text.write("é")
    assert Path("new").read_bytes() == "é".encode()
    assert Path("new").stat().st_mode == Path("out").stat().st_mode


@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
def test_standard_output_is_written_to_and_no_file_is_made(output, capsysbinary):
    before = everything()
    write(output, "in")
    assert (capsysbinary.readouterr().out, everything()) == (b"new", before)


def test_a_pipe_is_written_to_and_not_replaced():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        write("pipe")
        assert pipe.read() == b"new"


def test_the_file_on_standard_input_is_an_input():
    code = "from policylab.reports.outputs import *; check_output(Path('out'), [Path('-')])"
    with open("out") as given:
        done = subprocess.run([sys.executable, "-c", code], stdin=given, capture_output=True)
    assert b"out: this is one of the inputs" in done.stderr
