"""Plain text and Markdown, as lines of an outline.

No Markdown parser will do: pasted rulebooks have "•", "2.1" and "(a)" for marks, tabs for tables,
and one rule a line with no empty line between.
"""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from policylab.replies.drafting.outline import (
    ITEM,
    PARAGRAPH,
    UNMARKED_HEADING,
    Line,
    is_a_label,
    is_an_order,
    table_lines,
)
from policylab.replies.drafting.sentences import plain
from policylab.replies.drafting.wording import is_all

SHORTEST_WRAPPED = 30  # A shorter line was ended by its writer, not by the margin.

_MARK = re.compile(
    r"(?:(?P<bullet>[-*+–—o](?=\s)|[•◦▪▫■□●○‣⁃·➢➤►☐\uf0a7\uf0b7])"
    r"|(?:(?i:rule) )?(?P<dotted>[A-Z]?\d{1,3}(?:\.\d{1,3}){1,5})[.):]?(?=\s)"
    r"|(?i:rule) (?P<named>\d{1,4}) ?[.):–—-]"
    r"|\(?(?P<number>[A-Z]{0,2}\d{1,4})(?:[.)](?=\s|[A-Z][a-z])|(?=\t))"
    r"|\(?(?P<letter>[a-zA-Z]|[ivx]{2,4}|[IVX]{2,4})[.)](?=\s))\s*(?:\[[ xX]\]\s+)?"
)
_RULED = re.compile(r"[-=_*|:+~`\s]*")
# Front matter and comments, and then each way to strike text through.
_NOT_IN_FORCE = re.compile(
    r"(?si)\A---\n(?:[\w-]+:[^\n]*\n){1,30}---\n|<!--(?:(?!<!--).)*?-->"
    r"|([*_]{0,3})(?<![~\\])~~(?!~)(?:(?!~~|\n\s*\n).)+~~\1"
    r"|(?<![\w~\\])~[a-z][^~\n]*(?<=\S)~(?![\w~])"
    r"|<(s|del|strike)(?: [^<>]*)?>(?:(?!<\2\b).)*?</\2>|.[\u0335\u0336]"
)
_INLINE = (
    (r"!?\[([^\[\]]{0,300})\]\([^\s()]{1,2000}\)", r"\1"),
    (r"(?i)<br ?/?>", " "),
    (r"(?i)</?(?:b|i|u|em|strong)>", ""),
    (r"(?<![\w*\\])(\*{1,3}|_{1,3})(?=[^\s*_])(.{1,500}?)(?<=[^\s*_])\1(?![\w*])", r"\2"),
    (r"\\([^\w\s])", r"\1"),
)


@dataclass
class Block:
    """A paragraph or an item as typed, mark and all. `heading` is its level, if it is one."""

    text: str
    indent: int = 0
    heading: int | None = None
    listed: bool = False  # An item whose mark is not in its text.
    rows: Sequence[Sequence[str]] = ()


def text_lines(text: str) -> Iterator[Line]:
    text = _NOT_IN_FORCE.sub("", "\n".join(text.removeprefix("\ufeff").splitlines()) + "\n")
    typed = [re.sub(r"^(?: {0,3}> ?)+", "", line).rstrip() for line in text.split("\n")]
    typed = ["" if _MARK.fullmatch(f"{line.strip()} ") else line for line in typed]
    margin = max((len(line) for line in typed if not _cells(line)), default=0)
    is_wrapped = any(map(_runs_on, typed, typed[1:]))
    blocks: list[Block] = []
    for is_table, group in groupby(typed, lambda line: bool(_cells(line))):
        lines = list(group)
        if is_table and len(lines) > 1:
            rows = [_cells(line) for line in lines if not _RULED.fullmatch(line)]
            blocks.append(Block("", rows=[list(map(unmarked, row)) for row in rows]))
        else:
            blocks += _blocks(lines, margin if is_wrapped else None)
    return levelled(with_headings(blocks))


def levelled(blocks: Iterable[Block]) -> Iterator[Line]:
    """An item is one level down if it is indented further, or is marked in a new manner."""
    manners: list[tuple[int, str]] = []
    text = ""
    for block in blocks:
        mark, leads = _MARK.match(block.text), text.endswith(":")
        text = block.text[mark.end() :] if mark else block.text
        number = mark[mark.lastgroup or 0] if mark and not mark["bullet"] else ""
        if block.rows:
            yield from table_lines(block.rows, ITEM + max(len(manners) - (not leads), 0))
        elif block.heading is not None:
            manners.clear()
            yield Line(block.heading, text, number)
        elif mark or block.listed:
            kind = f"{mark.lastgroup}{number.count('.')}{number.isupper()}" if mark else ""
            manners = [each for each in manners if each[0] <= block.indent]
            if (block.indent, kind) in manners:
                del manners[manners.index((block.indent, kind)) :]
            yield Line(ITEM + len(manners), text, number)
            manners.append((block.indent, kind))
        elif manners and block.indent > manners[0][0]:
            yield Line(ITEM + sum(indent < block.indent for indent, _ in manners), text)
        else:
            manners.clear()
            yield Line(PARAGRAPH, text)


def is_marked(text: str) -> bool:
    return bool(_MARK.match(text))


def _blocks(lines: Sequence[str], margin: int | None) -> list[Block]:
    blocks: list[Block] = []
    for last, line in zip(["", *lines], lines, strict=False):
        text, spaced = line.strip(), line.expandtabs(4)
        indent = len(spaced) - len(spaced.lstrip())
        may_go_on = not _RULED.fullmatch(last) and bool(blocks) and blocks[-1].heading is None
        if _RULED.fullmatch(text) or text.startswith("```"):
            is_underline = may_go_on and re.fullmatch("={3,}|-{3,}", text)
            if is_underline and not is_marked(blocks[-1].text) and last[-1] != ".":
                blocks[-1].heading = 1 if "=" in text else 2
        elif hashes := re.match(r"#{1,6}(?=\s|[A-Z])", text):
            blocks.append(Block(text.strip("# \t"), heading=len(hashes[0])))
        elif bold := re.fullmatch(r"(\*\*|__)([^*_]+?)\1:?", text):
            blocks.append(Block(bold[2], indent, heading=UNMARKED_HEADING - 1))
        elif may_go_on and _goes_on(blocks[-1], last, text, indent, margin):
            blocks[-1].text += f" {text}"
        else:
            blocks.append(Block(text, indent))
    for block in blocks:
        block.text = unmarked(block.text)
    return blocks


def with_headings(blocks: list[Block]) -> list[Block]:
    """Finds the headings that only their shape marks: "Tone", "HOW WE WRITE"."""
    for index, (block, following) in enumerate(pairwise(blocks)):
        text = block.text
        is_plain = block.heading is None and not (block.listed or block.rows or is_marked(text))
        is_listed = text.endswith(":") or (index and blocks[index - 1].text.endswith(":"))
        # Among rules that have no full stops, a few words without one are no sign of a heading.
        differs = following.rows or following.listed or is_marked(following.text)
        stands_out = differs or following.text.endswith((".", ":")) or len(text.split()) < 4
        is_shaped = not is_listed and not text[:1].islower() and is_a_label(text)
        is_shaped = is_shaped or (not index and _is_a_title(text))
        if is_plain and is_shaped and (stands_out or text.isupper() or not index):
            block.heading = UNMARKED_HEADING if index else 1
    return blocks


def _is_a_title(text: str) -> bool:
    """In two parts: "Acme: writing to customers"."""
    name, _, subject = text.partition(": ")
    leads_in = any(is_all(each, plain(name).text) for each in ("phrase_list", "never_heading"))
    return bool(subject) and is_a_label(name) and is_a_label(subject) and not leads_in


def _goes_on(block: Block, last: str, text: str, indent: int, margin: int | None) -> bool:
    if is_marked(text) or last.endswith(":"):
        return False
    if (is_marked(block.text) and indent > block.indent) or _runs_on(last, text):
        return True
    is_full = margin is not None and len(last) + len(text.split()[0]) >= 0.9 * margin
    is_cut = len(last) >= 2 * SHORTEST_WRAPPED and last[-1].isalnum()
    return is_full or (is_cut and not is_an_order(plain(text).text))


def _runs_on(last: str, line: str) -> bool:
    line = line.strip()
    if len(last) < SHORTEST_WRAPPED or last[-1] in ".!?:" or is_marked(line):
        return False
    leads_on = re.search(r"(?:,|\b(?:the|an?|to|of|or|and|as|say|in|with|for))$", last)
    return bool(line) and (line[0].islower() or bool(leads_on))


def _cells(line: str) -> list[str]:
    line = line.strip(" ")
    if re.search(r"^\||\S \| \S|-\|-|- \| :?-", line):
        return re.split(r"(?<!\\)\|", line.removeprefix("|").removesuffix("|"))
    mark = _MARK.match(line.strip())
    return line.split("\t") if "\t" in line.strip()[mark.end() if mark else 0 :] else []


def unmarked(text: str) -> str:
    text = _NOT_IN_FORCE.sub("", text)
    for marked, kept in _INLINE:
        text = re.sub(marked, kept, text)
    return re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), text).strip()
