"""A .docx file, as lines of an outline.

python-docx needs lxml, which the tab cannot have, and mammoth reads hidden text as if it were shown.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, ParseError, fromstring

from policylab.replies.drafting.outline import UNMARKED_HEADING, Line
from policylab.replies.drafting.prose import Block, is_marked, levelled, with_headings
from policylab.scorer.errors import InputError

MAX_UNPACKED = 30_000_000

_PARTS = ("document", "styles", "footnotes", "endnotes")
_DAMAGE = (zipfile.BadZipFile, zlib.error, ParseError, EOFError, RuntimeError, ValueError, OSError)
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_STYLES = {"tbl": "tblPr/tblStyle", "p": "pPr/pStyle", "r": "rPr/rStyle"}


def word_lines(data: bytes, file: str) -> list[Line]:
    """The text in force, with every tracked change accepted. A footnote joins its sentence."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            body, styles, *notes = (_part(archive, name, file) for name in _PARTS)
        if not len(body):
            raise InputError(f"{file}: this is not a Word document. Save it as .docx or as text.")
        document = _Document(styles, notes)
        document.drop_withdrawn(body)
        return list(levelled(with_headings(list(document.blocks(body)))))
    except InputError:
        raise
    except _DAMAGE:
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
    def __init__(self, styles: Element, notes: Sequence[Element]) -> None:
        self._styles = {style.get("styleId"): style for style in styles.iter("style")}
        self._notes: dict[tuple[str, str | None], str] = {}
        for note in (note for part in notes for note in part):
            self.drop_withdrawn(note)
            self._notes[f"{note.tag}Reference", note.get("id")] = self._all_text(note)

    def drop_withdrawn(self, parent: Element, formats: Sequence[Element] = ()) -> None:
        """Takes out what is deleted, struck through or hidden. The nearest format decides."""
        kept = []
        for node in parent:
            own = [*self._styles_of(node), *formats]
            is_struck = node.tag == "r" and any(
                _is_on([node, *own], key) for key in ("strike", "dstrike", "vanish")
            )
            is_deleted = node.tag in ("del", "moveFrom") or node.find("trPr/del") is not None
            if not (is_struck or is_deleted or node.tag == "Fallback"):
                self.drop_withdrawn(node, own)
                kept.append(node)
        parent[:] = kept

    def blocks(self, parent: Element) -> Iterator[Block]:
        for node in parent:
            if node.tag == "p":
                yield from self._paragraph(node)
            if node.tag == "tbl" and len(node.findall("tr/tc")) > len(node.findall("tr")):
                rows = [list(map(self._all_text, row.iter("tc"))) for row in node.findall("tr")]
                yield Block("", rows=rows)
            else:
                yield from self.blocks(node)  # A text box, a form's field, or a table as a frame.

    def _styles_of(self, node: Element) -> list[Element]:
        """Its style, and then each that the last is based on."""
        styles: list[Element] = []
        name = _value([node], _STYLES[node.tag]) if node.tag in _STYLES else ""
        while (style := self._styles.get(name)) is not None and style not in styles:
            styles.append(style)
            name = _value([style], "basedOn")
        return styles

    def _paragraph(self, node: Element) -> Iterator[Block]:
        formats = [node, *self._styles_of(node)]
        name = _value(formats, "name").lower()
        if name.startswith("toc "):
            return
        outline_level = _value(formats, "pPr/outlineLvl")
        listed = _value(formats, "pPr/numPr/numId") not in ("", "0")
        depth = int(_value([node], "pPr/numPr/ilvl") or 0)
        if by_style := re.fullmatch(r"list \w+ (\d)", name):
            depth = max(depth, int(by_style[1]) - 1)
        runs = [run for run in node.iter("r") if self._text(run).strip()]
        heading = None
        if named := re.fullmatch(r"title|heading (\d)", name):
            heading = int(named[1] or 0)
        elif outline_level not in ("", "9"):
            heading = min(int(outline_level) + 1, UNMARKED_HEADING - 1)
        elif not listed and all(_is_on([run], "b") for run in runs):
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
        if node.tag in ("pPr", "txbxContent"):
            return ""
        if note := self._notes.get((node.tag, node.get("id"))):
            return f" ({note})"
        own = node.text or "" if node.tag == "t" else _CHARACTERS.get(node.tag, "")
        return own + "".join(map(self._text, node))


def _value(formats: Sequence[Element], path: str) -> str:
    """From the first that has the setting. One that has no value is switched on."""
    found = (setting for each in formats for setting in each.iterfind(path))
    return next((setting.get("val", "on") for setting in found), "")


def _is_on(formats: Sequence[Element], key: str) -> bool:
    return _value(formats, f"rPr/{key}") not in ("", "0", "false", "off")
