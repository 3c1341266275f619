"""Records that no export's reader knows, as the rows of tables. Their keys are then recognised,
asked about and mapped as a table's headings are."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from policylab.replies.columns.headings import role_of, senses
from policylab.replies.formats.grids import MAX_COLUMNS, distinct
from policylab.replies.formats.json import turns
from policylab.replies.formats.json.reader import Place
from policylab.replies.formats.json.shapes import flat
from policylab.replies.formats.table import Entry, Table
from policylab.replies.messages import LeftOut, Role
from policylab.replies.records import Reading
from policylab.scorer.facts import key_of

_NEUTRAL = ("data", "rows", "records", "items", "results")
_SINGLE = {str, int, float, bool, type(None)}
_DATED = frozenset(("sent", "dated", "updated"))


@dataclass
class Rows:
    """Records of one shape. `text` is the heading under which a chat's words are put."""

    format: str
    text: str = ""
    unsure: bool = False
    rows: list[tuple[dict[str, Any], Entry]] = field(default_factory=list)

    def table(self, name: str, left_out: list[LeftOut], reading: Reading) -> Table:
        keys = list(dict.fromkeys(key for row, _ in self.rows for key in row))[:MAX_COLUMNS]

        def entries() -> Iterator[Entry | LeftOut]:
            yield from left_out
            for row, (source, _, chat, role, tools) in self.rows:
                yield Entry(source, list(map(row.get, keys)), chat, role, tools)

        table = Table(name, self.format, distinct(keys), entries, reading, self.unsure)
        table.records_calls = bool(self.text)
        return table

    def add_turn(self, item: Any, place: Place, speaker: str) -> None:
        turn = item if isinstance(item, dict) else {"role": item[0], "text": item[1]}
        is_reasoning = (
            turn.get("type") in ("thinking", "thought") or turn.get("channel") == "analysis"
        )
        keys, is_a_tools = turns.text_keys(turn), is_reasoning or turns.is_a_tools(turn)
        is_a_result = role_of(str(turn.get(speaker))) == Role.RESULT
        may_have_tools = is_a_tools or not _SINGLE.issuperset(map(type, turn.values()))
        tools = [*turns.tools_in(turn)] if may_have_tools else []
        tools = tools or ([turns.result_of(turn)] if is_a_result else [])
        for each in tools if is_a_tools else ():  # The items of one answer stand in a row.
            each.continues = True
        said = () if is_a_tools or is_a_result else (turns.words_of(turn[key]) for key in keys)
        text = next(filter(str.strip, said), "")
        self.text = self.text or next((key for key in keys if "text" in senses(key)), "text")
        is_machine = is_a_tools or (tools and not text)
        rest = {key: turn[key] for key in turn if key not in keys and key != "function_call"}
        own = {speaker: "tool"} if is_a_tools else flat(rest)
        entry = Entry(place.source, (), place.listing, Role.MACHINE if is_machine else None, tools)
        self.rows.append((_with(place.inherited, own | {self.text: text}), entry))

    def add_record(self, row: dict[str, Any], place: Place, reading: Reading) -> None:
        if not self.unsure and not any("reply" in senses(key) for key in (*row, place.key or "")):
            # In some program's own shape, "text" may as well be the customer's.
            is_wrapped = place.key is not None and not place.key.isdigit()
            unknown = (k for k in row if not (senses(k) - {"type"} or reading.facts.name_of(k)))
            self.unsure = (is_wrapped and key_of(str(place.key)) not in _NEUTRAL) or any(
                is_wrapped or "." in key for key in unknown
            )
        entry = Entry(place.source, (), place.listing if place.inherited else None)
        self.rows.append((_with(place.inherited, row), entry))


def _with(inherited: dict[str, Any], row: dict[str, Any]) -> dict[str, Any]:
    if not inherited:
        return row
    return row | {key: inherited[key] for key in _lacking(tuple(row), tuple(inherited))}


@lru_cache(maxsize=256)
def _lacking(own: tuple[str, ...], inherited: tuple[str, ...]) -> list[str]:
    """A row that has a date of its own takes none of its ticket's."""
    is_dated = any(senses(key) & _DATED for key in own)
    return [key for key in inherited if key not in own and not (is_dated and senses(key) & _DATED)]
