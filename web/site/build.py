"""The static site. Every address in it is relative, so it works on any host and any sub-path.

Only the pages and the service worker keep their names. Everything else is in one of two folders
that are named after their content, and can be cached for ever.
"""

import json
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from hashlib import sha256
from html import escape
from pathlib import Path

from policylab.reports.outputs import write_whole
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import BUNDLED, read_policy_text
from policylab.static import STATIC
from policylab.web.site.archives import (
    Files,
    fingerprint,
    own_code,
    own_files,
    solid,
    under,
    unzip,
    zipped,
)
from policylab.web.site.bytecode import own_zip
from policylab.web.site.inbox import inbox_page
from policylab.web.site.kit import kit_files
from policylab.web.site.labs import LabFiles, lab_page, own_lab_files
from policylab.web.site.pages import BUILD_MARK, Page, render, script
from policylab.web.site.runtime import fetch_runtime
from policylab.web.site.terminal import terminal_page
from policylab.web.site.trim import trimmed_runtime
from policylab.web.site.tuned import tuned_report
from policylab.web.site.workbench import sample_files, workbench_pages

HASHED_FOLDER = re.compile(r"(app|runtime)-[0-9a-f]{12}")

_IN_THE_TAB = {
    "policylab": ("__init__.py",),
    "policylab.engine": ("*.py",),
    "policylab.experiment": ("*.py",),
    "policylab.meaning": ("*.py",),
    "policylab.pretrain": (
        *("__init__.py", "features.py", "fit.py", "head_start.py", "tokens.py"),
        *("writer/*.py", "writer/*.toml"),
    ),
    "policylab.replies": ("**/*.py", "**/*.css", "**/*.txt", "[!s]*/**/*.toml"),  # Not sample/.
    "policylab.reports": ("*.py",),
    "policylab.routing": ("*.*",),
    "policylab.scorer": ("**/*.py", "**/*.toml"),
    "policylab.static": ("catalogue.json",),
    "policylab.web": ("__init__.py", "lessons/*.*", "view/**/*.py", "worker/**/*.py"),
}
# What only one page needs is in an archive named after its folder. The rest is in policylab.zip.
_OF_A_PAGE = {
    "own_lab": r"policylab/(pretrain/|engine/muon|web/(worker/own_lab/|.*/cases\.))",
    "lesson": r"policylab/(engine|web/(view|worker)/lesson)/",
    "inbox": r"policylab/(routing|web/worker/inbox)/",
    "workbench": r"policylab/(replies|web/(view|worker)/workbench)/",
}
_NOT_IN_APP = ("sw.js", "boot.js", "fetching.js", "python.js", "reader.js")
# What every page with Python needs to start. All else is fetched when it is first used.
_ALWAYS_NEEDED = (
    r"pyodide/(pyodide|python_stdlib)|micropython/|pyscript/"
    r"|^app-\w+/(policylab\.zip|scripts\.json|(workers|files|storage|screen|python)\.js)$"
)
_SHIPPED_LABS = ("larkfield", "reminders")


def build_site(say: Callable[[str], None], own: LabFiles | None = None) -> Files:
    labs = []
    for name in _SHIPPED_LABS:
        policy = read_policy_text(BUNDLED / f"{name}.toml")
        labs.append(LabFiles(name, policy, (STATIC / f"{name}.npz").read_bytes()))
    labs += [own_lab_files(), *([own] if own else [])]
    runtime = trimmed_runtime(fetch_runtime(say))
    app = _app(runtime) | {f"{lab.name}.npz": lab.base for lab in labs}
    pages = [lab_page(lab) for lab in labs] + [inbox_page(), terminal_page(), *workbench_pages()]
    return assemble(runtime, app | sample_files(), pages) | tuned_report()


def assemble(runtime: Files, app: Files, pages: Sequence[Page]) -> Files:
    """Names the folders, and writes what has to know their names: the loaders and the pages."""
    folders = {"runtime": f"runtime-{fingerprint(runtime)}"}
    wheels = (name.removeprefix("pyodide/") for name in runtime if name.endswith(".whl"))
    by_package = {name.split("-")[0]: name for name in wheels}
    reader = {Path(n).name: len(data) for n, data in runtime.items() if n.startswith("reader/")}
    constants = {"RUNTIME": folders["runtime"], "WHEELS": by_package, "READER": reader}
    loader = script("python.js", "reader.js", **constants)
    app = app | {"python.js": loader.encode()}
    folders["app"] = f"app-{fingerprint(app)}"
    hashed = under(folders["runtime"], runtime) | under(folders["app"], app)
    html, listed = {}, {}
    for page in pages:
        model = page.name if f"{page.name}.npz" in app else ""
        code = page.folder if f"{page.folder}.zip" in app else ""
        sizes = {name: len(hashed[name]) for name in _needs(page, model, code, hashed)}
        html[page.file] = render(
            page, pages, folders | {"model": model, "code": code, "sizes": sizes}
        )
        listed[page.file] = {"title": escape(page.link), "needs": list(sizes)}
    build = fingerprint(html | {"sw.js": script("sw.js").encode()})
    marks = BUILD_MARK.format("").encode(), BUILD_MARK.format(build).encode()
    files = {name: [len(data), sha256(data).hexdigest()] for name, data in sorted(hashed.items())}
    worker = script("sw.js", BUILD=build, FILES=files, PAGES=listed).encode()
    return hashed | {"sw.js": worker} | {name: it.replace(*marks, 1) for name, it in html.items()}


def write_site(site: Files, folder: Path, inputs: Sequence[Path] = ()) -> None:
    """Into an empty folder, or over an earlier build, which works until the new one is whole."""
    present = list(folder.iterdir()) if folder.is_dir() else []
    earlier = [path for path in present if HASHED_FOLDER.fullmatch(path.name)]
    if not earlier and (clashes := sorted(path.name for path in present if path.name in site)):
        raise InputError(f"{folder}: {clashes[0]} is there already. Choose an empty folder.")
    for given in inputs:
        if any(given.resolve().is_relative_to(path.resolve()) for path in earlier):
            raise InputError(f"{given}: building would delete this input. Copy it out of {folder}.")
    # The pages come last, as they name the folders.
    content = {folder / name: site[name] for name in sorted(site, key=lambda it: "/" not in it)}
    for path in content:
        path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(content, inputs)
    for path in earlier:
        if not any(name.startswith(f"{path.name}/") for name in site):
            shutil.rmtree(path)


def _needs(page: Page, model: str, code: str, hashed: Files) -> list[str]:
    """The files that it fetches with a progress bar: first the scripts, which start the worker."""
    patterns = [_ALWAYS_NEEDED, *(f"pyodide/{name}-" for name in page.packages.split())]
    patterns += [page.also] if page.also else []
    if code:
        patterns.append(rf"/{code}\.zip$")
    if model:
        patterns.append(rf"/{re.escape(model)}\.npz$|simd\.wasm$")
    needed = filter(re.compile("|".join(patterns)).search, hashed) if page.main else ()
    return sorted(needed, key=lambda name: (not name.endswith(".js"), -len(hashed[name]), name))


def _by_page(code: Files) -> Files:
    archives: dict[str, Files] = defaultdict(dict)
    for name, data in code.items():
        pages = (page for page, own in _OF_A_PAGE.items() if re.match(own, name))
        archives[next(pages, "policylab")][name] = data
    return {f"{name}.zip": solid(content) for name, content in archives.items()}


def _app(runtime: Files) -> Files:
    page = own_files("policylab.web", "page/**/*.js")
    scripts = own_files("policylab.web", "page/**/*.py")
    texts = {name.removeprefix("page/"): data.decode() for name, data in sorted(scripts.items())}
    return {
        **{Path(n).name: data for n, data in page.items() if Path(n).name not in _NOT_IN_APP},
        **own_files("policylab.static", "*.wasm"),
        "scripts.json": json.dumps(texts).encode(),
        **_by_page(unzip(own_zip(own_code(_IN_THE_TAB), runtime))),
        "kit.zip": zipped(kit_files()),
    }
