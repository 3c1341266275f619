"""What libphonenumber knows: each country's code, the lengths of its numbers, and their layouts.

Its own matcher needs to be told the country, which a help desk's export does not say, and trying
them all takes milliseconds a number. So its layouts are gathered into one index, by shape.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from phonenumbers import NumberFormat

# The digits that are dialled first within the country, and the lengths of the groups after them.
Layout = tuple[str, tuple[int, ...]]

SHORTEST_WITHOUT_CODE = 8


def is_international(digits: str) -> bool:
    """Whether a country's code is followed by as many digits as that country's numbers have."""
    import phonenumbers

    try:
        number = phonenumbers.parse(f"+{digits}")
    except phonenumbers.NumberParseException:
        return False
    possible = phonenumbers.ValidationResult.IS_POSSIBLE
    return phonenumbers.is_possible_number_with_reason(number) == possible


def is_national(groups: Sequence[str]) -> bool:
    """Whether some country has such a number, and groups its digits in this way."""
    first, digits = groups[0], "".join(groups)
    rest = tuple(map(len, groups[1:]))
    for trunk in range(min(len(first), 2) + 1):
        lengths = (len(first) - trunk, *rest) if len(first) > trunk else rest
        layout = first[:trunk], lengths
        if layout in _layouts() and _numbers_of(layout).fullmatch(digits, trunk):
            return True
    return False


def is_same_number(one: str, other: str) -> bool:
    """However each is laid out, and with or without the country's code."""
    short, long = sorted((_significant(one), _significant(other)), key=len)
    if len(short) < SHORTEST_WITHOUT_CODE or short == long:
        return bool(short) and short == long
    code = long.removesuffix(short).removesuffix("0")
    return long.endswith(short) and len(code) <= 3 and is_international(long)


def _significant(number: str) -> str:
    return re.sub(r"\(0\)|\D", "", number).lstrip("0")


@cache
def _numbers_of(layout: Layout) -> re.Pattern[str]:
    return re.compile("|".join(sorted(_layouts()[layout])))


@cache
def _layouts() -> dict[Layout, set[str]]:
    """Patterns for the numbers that are written in each way. Unassigned ranges are among them."""
    from phonenumbers import COUNTRY_CODE_TO_REGION_CODE, PhoneMetadata

    layouts = defaultdict(set)
    for regions in COUNTRY_CODE_TO_REGION_CODE.values():
        # The first of those that share a code holds the layouts of all. Satellite phones have none.
        if not (country := PhoneMetadata.metadata_for_region(regions[0])):
            continue
        for written in country.number_format:
            start = (written.leading_digits_pattern or [""])[-1]
            trunks = {re.sub(r"\\1|\D", "", written.national_prefix_formatting_rule or "")}
            if written.national_prefix_optional_when_formatting:
                trunks |= {"", country.national_prefix or ""}
            for layout in product(trunks, _lengths(written)):
                layouts[layout].add(rf"(?={start})\d+")
    return dict(layouts)


def _lengths(written: "NumberFormat") -> Iterator[tuple[int, ...]]:
    groups = re.findall(r"\(\\d(?:\{(\d+)(?:,(\d+))?\})?\)", written.pattern or "")
    return product(*(range(int(low or 1), int(high or low or 1) + 1) for low, high in groups))
