"""A report as one HTML file, which runs no script and fetches nothing."""

from pathlib import Path

from policylab.reports.markup import Content, el
from policylab.reports.outputs import write_whole

_STYLE = """
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem;
  font: 1rem/1.5 system-ui, sans-serif; color: #1f2528; }
table { border-collapse: collapse; font-size: .9rem; } tbody th { font-weight: 400; }
th, td { padding: .35rem .9rem .35rem 0; border-bottom: 1px solid #dcd9cf;
  text-align: left; vertical-align: top; }
small, .note { color: #566065; }
.reply { padding: .7rem; background: #f4f2eb; white-space: pre-wrap; overflow-wrap: anywhere; }
mark { background: #fbe3a6; } .grid { display: flex; gap: 1px; overflow-x: auto; }
.grid i { display: block; width: 14px; height: 5px; margin-bottom: 1px; }
.grid i:hover { outline: 2px solid #000; }
"""


def write_page(path: Path, title: str, *content: Content) -> None:
    write_whole({path: page_text(title, *content).encode(errors="replace")})


def page_text(title: str, *content: Content, style: str = "") -> str:
    head = (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">"
        f'<meta name="viewport" content="width=device-width">{el("title", title)}'
        f"<style>{_STYLE}{style}</style>"
    )
    return head + el("body", el("h1", title), content)
