"""How APIs say that a list is one page of more."""

import re
from typing import Any

from policylab.replies.formats.json.shapes import holds_text
from policylab.replies.formats.json.values import Record
from policylab.replies.pages import Page
from policylab.scorer.language.vocabulary import vocabulary_of

_WORDS = vocabulary_of(__file__)
_KEYS, _A_TICKETS_OWN = _WORDS["marks"], _WORDS["a_tickets_own"]
_MARKS = {key for keys in _KEYS.values() for key in keys}
_MORE, _NEXT, _PAGES = _KEYS["more"], _KEYS["next"], _KEYS["pages"]
_SURE = [key for key in _MORE + _NEXT if key not in _A_TICKETS_OWN]


def page_of(record: Record, source: str, owner: str, may_be_unmarked: bool = False) -> Page | None:
    """`owner` is the id of the ticket that the list is in, if any."""
    about = Record(record.at("data.meta"), *map(record.get, _WORDS["about_the_page"]))
    is_a_ticket = record.has_any("id", "uuid", "conversationid") and not record.has_any(*_SURE)
    about |= {k: v for k, v in record.items() if not (is_a_ticket and k in _A_TICKETS_OWN)}
    marks = {key for key in about if key in _MARKS or key.endswith("count")}
    if not (marks or may_be_unmarked) or (marks == {"total"} and ", line " in source):
        return None
    if not (lists := _lists_in(record)):
        return None
    things = max(lists, key=lambda key: (holds_text(key, lists[key][:5], source), len(lists[key])))
    following, previous = _link(about, _NEXT), _link(about, _KEYS["previous"])
    items, number = lists[things], _number(about, following or "", previous or "")
    offset, ended = _count(about, *_KEYS["offset"]), _flag(about, _KEYS["no_more"])
    address = following or previous or about.text("prev", "beforeurl")
    return Page(
        source,
        things.removeprefix("conversation") if things == "conversationparts" else things,
        record.text("id") or owner,
        address.partition("?")[0] if address.startswith("http") else "",
        hash((len(items), str(items[:1]), str(items[-1:]))),
        len(items),
        _count(about, f"{things}count", f"{things.removesuffix('s')}count", *_KEYS["total"]),
        _first(_flag(about, _MORE), None if ended is None else not ended, following),
        _first(number > 1 if number else None, offset, previous),
        number,
        _count(about, *_PAGES),
        about.has_any(*_WORDS["only_if_more"]),
    )


def _lists_in(record: Record) -> dict[str, list[Any]]:
    within = Record(record.get("embedded"), record.get("data"), record)
    return {k: v for k, v in within.items() if isinstance(v, list) and k not in _WORDS["sideloads"]}


def _first(*said: object) -> bool | None:
    return next((bool(each) for each in said if each is not None), None)


def _flag(about: Record, keys: list[str]) -> bool | None:
    return _first(*(about[key] for key in keys if isinstance(about.get(key), bool)))


def _count(about: Record, *keys: str) -> int | None:
    texts = (about.text(key, f"{key}.value") for key in keys)
    return next((int(text) for text in texts if re.fullmatch("[0-9]{1,15}", text)), None)


def _link(about: Record, keys: list[str]) -> str | None:
    """An address or a cursor. It is empty if the page says that there is none."""
    if not about.has_any(*keys):
        return None
    link = next(filter(None, map(about.get, keys)), "")
    return Record(link).text("href", "link") or str(link)


def _number(about: Record, following: str, previous: str) -> int | None:
    for link, step in (following, -1), (previous, 1):
        if found := re.search(r"[?&]page=([0-9]{1,9})\b", link):
            return int(found[1]) + step
    is_paged = about.has_any(*_MORE, *_NEXT, *_PAGES)
    return _count(about, "page", "currentpage", "pagenumber", "page.number") if is_paged else None
