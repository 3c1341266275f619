"""Writing the kit, installing it, and the page's estimate for it."""

import os
import platform
import resource
import subprocess
import sys
from types import ModuleType

import pytest
from packaging.requirements import Requirement

from policylab.kit.backends.tinker.native import Inkling
from policylab.scorer.errors import InputError
from policylab.web.site.kit import kit_files
from policylab.web.view.estimate import estimate
from tests.helpers import policylab


def test_a_kit_that_could_not_be_written_can_be_written_again(tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    failed = policylab("kit", tmp_path, preexec_fn=small_disk)
    assert (failed.returncode, list(tmp_path.iterdir())) == (2, [])
    (tmp_path / ".unfinished-kit/left-by-a-kill").mkdir(parents=True)
    assert policylab("kit", tmp_path).returncode == 0
    written = {str(p.relative_to(tmp_path)) for p in tmp_path.rglob("*") if p.is_file()}
    assert written == {*kit_files(), "policy.toml"}
    assert not (tmp_path / "left-by-a-kill").exists()


@pytest.mark.parametrize(
    ("system", "chip", "has_wheels"),
    [
        ("win32", "AMD64", False),
        ("darwin", "x86_64", False),
        ("darwin", "arm64", True),
        ("linux", "x86_64", True),
    ],
)
def test_inklings_tokenizer_is_required_only_where_it_is_made(system, chip, has_wheels):
    lines = kit_files()["requirements.txt"].decode().splitlines()
    machine = {"sys_platform": system, "platform_machine": chip}
    wanted = map(Requirement, (line for line in lines if not line.startswith(("#", "--"))))
    names = {each.name for each in wanted if not each.marker or each.marker.evaluate(machine)}
    assert ("tinker" in names, "tml-renderers" in names, "torch" in names) == (
        True,
        *[has_wheels] * 2,
    )


@pytest.mark.parametrize(
    ("system", "chip", "cause"),
    [
        ("win32", "AMD64", "only for Linux .* --rehearse"),
        ("darwin", "x86_64", "only for Linux .* --rehearse"),
        ("darwin", "arm64", "pip install -r requirements.txt"),
        ("linux", "x86_64", "pip install -r requirements.txt"),
    ],
)
def test_without_that_tokenizer_the_way_out_is_named(monkeypatch, system, chip, cause):
    monkeypatch.setitem(sys.modules, "tml_renderers", None)
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.setattr(platform, "machine", lambda: chip)
    with pytest.raises(InputError, match=cause):
        Inkling()


def test_a_tokenizer_of_another_version_is_named_and_the_platform_is_not_blamed(monkeypatch):
    monkeypatch.setitem(sys.modules, "tml_renderers", ModuleType("tml_renderers"))
    monkeypatch.delitem(sys.modules, "tml_renderers.chat", raising=False)
    with pytest.raises(InputError, match=r"cannot import name 'chat'.*requirements") as refused:
        Inkling()
    assert "Linux" not in str(refused.value)


def test_a_reply_is_printed_where_the_output_cannot_take_its_characters():
    script = "from policylab.kit.core.script import run_script; run_script(lambda: print('Hi ✓'))"
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert subprocess.check_output([sys.executable, "-c", script], env=windows) == b"Hi \\u2713\n"


def test_the_estimate_covers_all_three_commands_and_storage():
    # 1,024 replies of 140 tokens after 73 + 389 / 2; 6.34 GB for 40 hours, and 8.45 for a month.
    said = estimate({"tokens a prompt": "73"})
    assert "$3.14 at the discounted" in said
    assert "add $0.37, and storing the adapter for 30 days $0.88: <b>$4.38</b>" in said


@pytest.mark.parametrize(
    ("steps", "price"), [("1,000", "$0.60"), (" 1 000", "0,6"), ("1000.", ".6")]
)
def test_the_estimate_reads_numbers_as_people_write_them(steps, price):
    given = {"steps": steps, "tokens a prompt": "73", "$ a million prompt": price}
    assert "$78.58 at your prices" in estimate(given)


@pytest.mark.parametrize("text", ["", "-1", "nan", "1e99", "1,00,0", "0,580", "ten", "9" * 99])
def test_the_estimate_names_a_field_that_is_no_number(text):
    assert estimate({"steps": text}) == 'Give "steps" as a number, 0 or more.'
