"""A rulebook's shape, whatever file it came from: what stands under which heading or lead-in."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from policylab.replies.drafting.sentences import plain
from policylab.replies.drafting.wording import has, is_all, starts_with

# A line stands under the last one of a lower level. Marked headings have the levels 0 to 9.
UNMARKED_HEADING, PARAGRAPH, ITEM = 10, 11, 12
DEEPEST = 30
LONGEST_HEADING = 7  # In words, of one that nothing but its shape marks.


class Line(NamedTuple):
    """A heading, a paragraph, an item with its `number`, or a table's row with its other cells."""

    level: int
    text: str
    number: str = ""
    cells: Sequence[tuple[str, str]] = ()


@dataclass
class Node:
    line: Line
    children: list["Node"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.line.text


def outline(lines: Iterable[Line]) -> list[Node]:
    path = [Node(Line(-1, ""))]
    for line in lines:
        if any(map(str.isalnum, text := tidy(line.text))):
            node = Node(line._replace(text=text, level=min(line.level, DEEPEST)))
            while path[-1].line.level >= node.line.level:
                path.pop()
            path[-1].children.append(node)
            path.append(node)
    return path[0].children


def tidy(text: str) -> str:
    """On one line, without the characters that cannot be seen."""
    seen = (c for c in text if c.isspace() or unicodedata.category(c) not in ("Cc", "Cf", "Cs"))
    return " ".join(unicodedata.normalize("NFC", "".join(seen)).split())


def is_a_label(text: str) -> bool:
    """Whether it names a subject, as a heading does, and is no rule."""
    said = plain(text).text
    if is_all("never_heading", said) or is_all("only_a_heading", said):
        return True
    if is_all("dateline", said):
        return False
    if is_all("general_heading", said):
        return not starts_with("order", said) or len(said.split()) < 3
    is_short = len(said.split()) <= LONGEST_HEADING and not re.search(r'[.!;,]$|["“]|: \S', text)
    return is_short and not is_an_order(said) and not has("quantity", said)


def is_an_order(said: str) -> bool:
    has_a_modal = has("modal", said) and not starts_with("names_a_subject", said)
    return " " in said and (starts_with("order", said) or has_a_modal)


def table_lines(rows: Iterable[Sequence[str]], level: int) -> Iterator[Line]:
    """A row is one rule, but for columns of things to do and not to do, which are lists."""
    filled = [cells for row in rows if any(cells := [tidy(cell) for cell in row])]
    width = max(map(len, filled), default=0)
    filled = [row + [""] * (width - len(row)) for row in filled]
    has_head = len(filled) > 1 and all(
        is_a_label(cell) or is_all("column", plain(cell).text) for cell in filled[0]
    )
    head = filled.pop(0) if has_head else [""] * width
    names = [plain(name).text for name in head]
    lists = [
        i for i, n in enumerate(names) if is_all("never_heading", n) or is_all("always_heading", n)
    ]
    if has_head and (len(lists) > 1 or len(lists) == width):
        for column in lists:
            yield Line(level, head[column])
            for row in filled:
                others = [(head[i], row[i]) for i in range(width) if row[i] and i not in lists]
                yield Line(level + 1, row[column], cells=others)
        return
    for row in filled:
        main = max(
            range(width),
            key=lambda i: (
                any(map(str.isalpha, row[i])),
                is_all("phrase_list", names[i]),
                is_all("rule_column", names[i]),
                not is_all("aside_column", names[i]),
                len(row[i]),
            ),
        )
        others = [(head[i], row[i]) for i in range(width) if row[i] and i != main]
        number = next((cell for _, cell in others if re.fullmatch(r"\D{0,2}[\d.]+", cell)), "")
        is_named = head[main] and not is_all("rule_column", names[main])
        text = f"{head[main].rstrip(':…. ')}: {row[main]}" if is_named else row[main]
        yield Line(level, text, number, others)
