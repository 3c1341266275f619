"""The docs name only pages, headings and options that exist, and their examples work."""

import argparse
import re
from pathlib import Path

import pytest

from policylab.cli.main import _parser, main

ROOT = Path(__file__).parents[1]
PAGES = [
    *sorted(ROOT.glob("*.md")),
    *sorted(ROOT.glob("docs/**/*.md")),
    ROOT / "kit/scripts/README.md",
    ROOT / "meaning/sentences/README.md",
]
OPTION = re.compile(r"(?<![\w-])--[a-z][\w-]*")
# Of pytest, accelerate, http.server, uv and SkyRL.
OF_OTHER_PROGRAMS = {"--hypothesis-profile", "--multi_gpu", "--directory", "--python", "--host"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, folder, page=None):
    path, _, anchor = link.partition("#")
    target = folder / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def commands(parser, name="policylab"):
    """Each command's name, such as "policylab policy check", with its options."""
    yield name, {option for action in parser._actions for option in action.option_strings}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, below in action.choices.items():
                yield from commands(below, f"{name} {word}")


@pytest.fixture(scope="module")
def options():
    return dict(commands(_parser()))


@pytest.fixture(scope="module")
def options_of_scripts():
    """Read from the source, since importing the kit's scripts takes seconds."""
    files = [ROOT / "dev.py", *ROOT.glob("kit/**/*.py"), *ROOT.glob("bench/*.py")]
    source = "\n".join(file.read_text("utf-8") for file in files)
    negated = re.findall(r'"--([a-z][\w-]*)",[^"]*BooleanOptionalAction', source)
    return {*re.findall(r'"(--[a-z][\w-]*)"', source), *(f"--no-{name}" for name in negated)}


@each_page
def test_every_relative_link_leads_to_a_file_and_its_heading(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not resolves(link, page.parent, page)] == []


def test_the_readme_links_to_every_page_of_the_docs():
    linked = set(re.findall(r"\]\((docs/[^)#]+\.md)", prose(ROOT / "README.md")))
    assert linked == {page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/**/*.md")}


@each_page
def test_every_option_that_a_page_names_exists(page, options, options_of_scripts):
    known = OF_OTHER_PROGRAMS.union(options_of_scripts, *options.values())
    assert set(OPTION.findall(page.read_text("utf-8"))) - known == set()


@each_page
def test_every_command_that_a_page_shows_takes_the_options_shown(page, options):
    text = page.read_text("utf-8")
    for line in re.findall(r"(?m)(?:`|^    |^\$ )(policylab [a-z][^`\n]*)", text):
        name = max((name for name in options if f"{line} ".startswith(f"{name} ")), key=len)
        assert name != "policylab", line
        assert set(OPTION.findall(line)) <= options[name], line


def example(page, language):
    text = (ROOT / "docs/reference" / page).read_text("utf-8")
    return re.search(f"(?s)```{language}\n(.*?)```", text)[1]


def test_the_example_policy_passes_its_own_check(tmp_path):
    (file := tmp_path / "policy.toml").write_text(example("policy.md", "toml"), "utf-8")
    assert main(["policy", "check", str(file)]) == 0


def test_the_librarys_example_prints_what_its_last_comment_says(capsys):
    exec(code := example("library.md", "python"), {})
    assert capsys.readouterr().out == code.rpartition("# ")[2]


def test_every_page_of_the_docs_that_the_source_names_exists():
    folders = [folder for folder in ROOT.iterdir() if (folder / "__init__.py").exists()]
    folders.remove(ROOT / "bench")  # It names other projects' docs, as the sources of rulebooks.
    files = [file for folder in (*folders, ROOT / "tests") for file in folder.rglob("*.*")]
    named = {
        (str(file.relative_to(ROOT)), path)
        for file in files
        if file.suffix in (".py", ".toml", ".html", ".js", ".md")
        for path in re.findall(r"(?<![\w/.])docs/[\w/-]+\.md(?:#[\w-]+)?", file.read_text("utf-8"))
    }
    assert named
    assert {(file, path) for file, path in named if not resolves(path, ROOT)} == set()
