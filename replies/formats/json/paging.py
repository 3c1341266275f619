"""How APIs say that a list is one page of more."""

import re
from typing import Any

from policylab.replies.formats.json.record import Record
from policylab.replies.formats.json.shapes import holds_text
from policylab.replies.pages import Page

# The objects in which some keep all of the following. The rest have it beside the list.
_ABOUT_THE_PAGE = (
    *("meta", "metadata", "responsemetadata", "pagination", "paging", "pages", "page", "pageinfo"),
    *("links", "info", "cursor", "pagecontext"),
)
_MORE = ("hasmore", "hasnext", "hasnextpage", "morerecords", "hasmorepages", "hasmoreresults")
_NO_MORE = ("endofstream", "islast", "islastpage", "lastpage", "done")
_NEXT = (
    *("nextpage", "nextcursor", "next", "nextpagetoken", "nexttoken", "nextpageurl", "nextpageuri"),
    *("nextpageid", "nextrecordsurl", "odatanextlink", "nextlink", "nexturl", "afterurl"),
    *("continuationtoken", "nextoffset"),
)
_ONLY_IF_MORE = ("nextpagetoken", "nexttoken", "odatanextlink", "nextlink", "next", "nextpageid")
_PREVIOUS = (
    "previouspage",
    "prevpage",
    "prevcursor",
    "previouscursor",
    "previous",
    "previouspageurl",
)
_TOTAL = (
    *("totalcount", "totalsize", "totalelements", "totalresources", "totalresults", "totalitems"),
    *("totalrecords", "totalentries", "odatacount", "allcount", "foundchats", "total", "count"),
)
_OFFSET, _PAGES = ("offset", "startat", "skip"), ("totalpages", "pagecount", "pages", "lastpage")
_MARKS = frozenset((*_MORE, *_NO_MORE, *_NEXT, *_PREVIOUS, *_TOTAL, *_OFFSET, *_PAGES))
_A_TICKETS_OWN = ("done", "total", "count", "next", "previous", "pages")
_SURE = [key for key in (*_MORE, *_NEXT) if key not in _A_TICKETS_OWN]
_SIDELOADS = ("users", "groups", "organizations", "participants", "ticketfields", "included")


def page_of(record: Record, source: str, owner: str, may_be_unmarked: bool = False) -> Page | None:
    """`owner` is the id of the ticket that the list is in, if any."""
    about = Record(record.at("data.meta"), *map(record.get, _ABOUT_THE_PAGE))
    # In a ticket, "total" is an amount of money, and "done" is its state.
    is_a_ticket = record.has_any("id", "uuid", "conversationid") and not record.has_any(*_SURE)
    about |= {k: v for k, v in record.items() if not (is_a_ticket and k in _A_TICKETS_OWN)}
    marks = {key for key in about if key in _MARKS or key.endswith("count")}
    if not (marks or may_be_unmarked) or (marks == {"total"} and ", line " in source):
        return None
    if not (lists := _lists_in(record)):
        return None
    things = max(lists, key=lambda key: (holds_text(key, lists[key][:5], source), len(lists[key])))
    items, following, previous = lists[things], _link(about, _NEXT), _link(about, _PREVIOUS)
    offset, number = _count(about, *_OFFSET), _number(about, following or "", previous or "")
    has_earlier = _first(bool(number > 1) if number else None, offset, previous)
    ended = _flag(about, _NO_MORE)
    address = following or previous or about.text("prev", "beforeurl")
    return Page(
        source,
        things.removeprefix("conversation") if things == "conversationparts" else things,
        record.text("id") or owner,
        address.partition("?")[0] if address.startswith("http") else "",
        hash((len(items), str(items[:1]), str(items[-1:]))),
        len(items),
        _count(about, f"{things}count", f"{things.removesuffix('s')}count", *_TOTAL),
        _first(_flag(about, _MORE), None if ended is None else not ended, following),
        has_earlier,
        number,
        _count(about, *_PAGES),
        about.has_any(*_ONLY_IF_MORE),
    )


def _lists_in(record: Record) -> dict[str, list[Any]]:
    within = Record(record.get("embedded"), record.get("data"), record)
    return {k: v for k, v in within.items() if isinstance(v, list) and k not in _SIDELOADS}


def _first(*said: object) -> bool | None:
    return next((bool(each) for each in said if each is not None), None)


def _flag(about: Record, keys: tuple[str, ...]) -> bool | None:
    return _first(*(about[key] for key in keys if isinstance(about.get(key), bool)))


def _count(about: Record, *keys: str) -> int | None:
    texts = (about.text(key, f"{key}.value") for key in keys)
    return next((int(text) for text in texts if re.fullmatch("[0-9]{1,15}", text)), None)


def _link(about: Record, keys: tuple[str, ...]) -> str | None:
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
