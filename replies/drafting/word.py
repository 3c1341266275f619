"""A .docx file, as lines of an outline. python-docx needs lxml, which the tab cannot have."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, fromstring

from policylab.replies.drafting.outline import UNMARKED_HEADING, Line
from policylab.replies.drafting.prose import Block, is_marked, levelled, with_headings
from policylab.scorer.errors import InputError

MAX_UNPACKED = 30_000_000

_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOT_SHOWN = ("del", "moveFrom", "Fallback", "pPr", "txbxContent")


def word_lines(data: bytes, file: str) -> list[Line]:
    """The text as it stands with every tracked change accepted. A footnote joins its sentence."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            body, styles, notes = (
                _part(archive, n, file) for n in ("document", "styles", "footnotes")
            )
        if not len(body):
            raise InputError(f"{file}: this is not a Word document. Save it as .docx or as text.")
        return list(levelled(with_headings(list(_Document(styles, notes).blocks(body)))))
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        ParseError,
        EOFError,
        RuntimeError,
        ValueError,
        OSError,
    ):
        raise InputError(f"{file}: cannot open this as .docx. Is it damaged, or locked?") from None


def _part(archive: zipfile.ZipFile, name: str, file: str) -> Element:
    for member in archive.infolist():
        if re.fullmatch(rf"word/{name}\d?\.xml", member.filename):
            if member.file_size > MAX_UNPACKED:
                raise InputError(f"{file}: it unpacks to more than {MAX_UNPACKED // 10**6} MB.")
            root = fromstring(archive.read(member))
            for node in root.iter():  # Word's two dialects differ only in their namespaces.
                node.tag = node.tag.rpartition("}")[2]
                node.attrib = {key.rpartition("}")[2]: value for key, value in node.items()}
            return root
    return Element(name)


class _Document:
    def __init__(self, styles: Element, notes: Element) -> None:
        self._styles = {style.get("styleId"): style for style in styles.iter("style")}
        self._notes: dict[str | None, str] = {}
        self._notes = {note.get("id"): self._all_text(note) for note in notes}

    def blocks(self, parent: Element) -> Iterator[Block]:
        for node in parent:
            if node.tag == "p":
                yield from self._paragraph(node)
            if node.tag == "tbl" and len(node.findall("tr/tc")) > len(node.findall("tr")):
                rows = [
                    row.iter("tc") for row in node.findall("tr") if row.find("trPr/del") is None
                ]
                yield Block("", rows=[list(map(self._all_text, row)) for row in rows])
            elif node.tag not in ("del", "moveFrom", "Fallback"):
                yield from self.blocks(node)  # A text box, a form's field, or a table as a frame.

    def _paragraph(self, node: Element) -> Iterator[Block]:
        style = self._styles.get(_value(node, "pPr/pStyle"), Element("style"))
        name = _value(style, "name").lower()
        if name.startswith("toc "):
            return
        outline_level = _value(node, "pPr/outlineLvl") or _value(style, "pPr/outlineLvl")
        listed = (_value(node, "pPr/numPr/numId") or _value(style, "pPr/numPr/numId")) not in (
            "",
            "0",
        )
        depth = int(_value(node, "pPr/numPr/ilvl") or 0)
        if by_style := re.fullmatch(r"list \w+ (\d)", name):
            depth = max(depth, int(by_style[1]) - 1)
        runs = [run for run in node.iter("r") if self._text(run).strip()]
        heading = None
        if named := re.fullmatch(r"title|heading (\d)", name):
            heading = int(named[1] or 0)
        elif outline_level not in ("", "9"):
            heading = min(int(outline_level) + 1, UNMARKED_HEADING - 1)
        elif not listed and all(_is_on(run, "b") for run in runs):
            heading = UNMARKED_HEADING - 1
        first, *others = re.split(r"\s*\n\s*", self._text(node).strip())
        blocks = [Block(first, depth, heading, listed and heading is None)]
        for line in others:
            if is_marked(line) or not listed:
                blocks.append(Block(line, depth + listed))
            else:
                blocks[-1].text += f" {line}"
        yield from (block for block in blocks if block.text)

    def _all_text(self, node: Element) -> str:
        return " ".join(filter(None, map(self._text, node.iter("p")))).strip()

    def _text(self, node: Element) -> str:
        if node.tag in _NOT_SHOWN or any(_is_on(node, key) for key in ("strike", "vanish")):
            return ""
        if node.tag == "footnoteReference":
            return f" ({self._notes.get(node.get('id'), '')})"
        own = node.text or "" if node.tag == "t" else _CHARACTERS.get(node.tag, "")
        return own + "".join(map(self._text, node))


def _value(node: Element, path: str) -> str:
    found = node.find(path)
    return "" if found is None else found.get("val", "")


def _is_on(run: Element, key: str) -> bool:
    found = run.find(f"rPr/{key}")
    return found is not None and found.get("val") not in ("0", "false", "off")
