"""What libphonenumber knows: each country's code, the lengths of its numbers, and their layouts.

Its own matcher needs to be told the country, which a help desk's export does not say, and trying
them all takes milliseconds a number. So its layouts are gathered into one index, by shape.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from phonenumbers import PhoneNumber


def is_international(digits: str) -> bool:
    """Whether a country's code is followed by as many digits as that country's numbers have."""
    from phonenumbers import ValidationResult, is_possible_number_with_reason

    return is_possible_number_with_reason(_parsed(digits)) == ValidationResult.IS_POSSIBLE


def is_assigned(digits: str) -> bool:
    """Whether a country's code is followed by a number that is in use there."""
    from phonenumbers import is_valid_number

    return is_valid_number(_parsed(digits))


def is_national(groups: Sequence[str]) -> bool:
    """Whether some country has such a number, and groups its digits in this way."""
    return bool(_starts_of(tuple(map(len, groups))).match("".join(groups)))


def is_same_number(one: str, other: str) -> bool:
    """However each is laid out, and with or without the country's code."""
    from phonenumbers import MatchType, is_number_match

    return is_number_match(one, other) in (MatchType.EXACT_MATCH, MatchType.NSN_MATCH)


def _parsed(digits: str) -> "PhoneNumber":
    import phonenumbers

    try:
        return phonenumbers.parse(f"+{digits}")
    except phonenumbers.NumberParseException:
        return phonenumbers.PhoneNumber(0, 0)


@lru_cache(maxsize=4096)
def _starts_of(lengths: tuple[int, ...]) -> re.Pattern[str]:
    """How the numbers start that are written in groups of these lengths."""
    shape = " ".join("0" * length for length in lengths)
    starts = (
        start for groups, each in _layouts().items() if groups.fullmatch(shape) for start in each
    )
    return re.compile("|".join(sorted(starts)) or "(?!)")


@cache
def _layouts() -> dict[re.Pattern[str], set[str]]:
    """Each way to group a number, with how such numbers start. Unassigned ranges are among them."""
    from phonenumbers import COUNTRY_CODE_TO_REGION_CODE, PhoneMetadata

    layouts = defaultdict(set)
    for regions in COUNTRY_CODE_TO_REGION_CODE.values():
        # The first of those that share a code holds the layouts of all. Satellite phones have none.
        country = PhoneMetadata.metadata_for_region(regions[0])
        for written in country.number_format if country else ():
            start = (written.leading_digits_pattern or [""])[-1]
            groups = " ".join(re.findall(r"\((.*?)\)", written.pattern or ""))
            trunks = {re.sub(r"\\1|\D", "", written.national_prefix_formatting_rule or "")}
            if country and written.national_prefix_optional_when_formatting:
                trunks |= {"", country.national_prefix or ""}
            for trunk in trunks:
                layouts[f"{'0' * len(trunk)} ?{groups}"].add(f"{trunk}(?:{start})")
    return {re.compile(groups): starts for groups, starts in layouts.items()}
