"""Finding the names that are listed with one already found, as in "aoife and cian"."""

from collections.abc import Iterable, Iterator

from policylab.replies.masking.introductions import Name, can_be_a_name
from policylab.replies.masking.names import word_class
from policylab.replies.masking.passage import Detail
from policylab.replies.masking.wording import layout, pattern

_JOINS_THE_NEXT = pattern(r",? (?:and|or|&) |, ")
_JOINS_THE_LAST = pattern(r"(?<![\w'@./-])([^\W\d_]+)(?: and| or| &|,) \Z")


def find_joined(text: str, folded: str, names: Iterable[Detail]) -> Iterator[Detail]:
    waiting, seen = list(set(names)), set[int]()
    while waiting:
        start, end, _ = waiting.pop()
        is_listed = folded.startswith((" and ", ", "), end) and folded.endswith(", ", 0, start)
        is_second = is_listed or folded.endswith((" and ", " or ", " & "), 0, start)
        last = _JOINS_THE_LAST.search(folded, max(start - 30, 0), start) if is_second else None
        following = _JOINS_THE_NEXT.match(folded, end)
        for at in (last and last.start(), following and following.end()):
            if at is None or at in seen or not (word := layout("name.word").match(text, at)):
                continue
            seen.add(at)
            if not word_class(first := folded[at : word.end()]).may_be_a_name:
                continue
            name = Name(text, folded, at, first, is_sure=False)
            if _is_joined(name, start) and can_be_a_name(name, "without a cue"):
                waiting.append(Detail(at, name.end, "name"))
                yield waiting[-1]


def _is_joined(name: Name, listed_with: int) -> bool:
    if name.before(2) == ", " and not name.goes_on(" and ", " & "):  # As in "Wood, Heather".
        is_in_a_list = name.goes_on(", ") and name.is_rare and name.start < listed_with
        is_shouted = name.text[name.start - 4 : name.end].isupper() and name.first.unknown
        return (name.first.given or is_shouted or is_in_a_list) and name.pauses
    is_before_a_comma = name.goes_on(", ") and name.start < listed_with
    return name.first.only_a_name or (name.is_rare and not is_before_a_comma)
