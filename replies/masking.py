"""Masking what identifies a customer. docs/masking.md says what is found, and what is not."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

from policylab.replies.masked_addresses import find_addresses
from policylab.replies.masked_names import find_names
from policylab.replies.masked_numbers import find_numbers
from policylab.replies.number_runs import Masked
from policylab.replies.phones import is_same_number
from policylab.scorer.language.lazy import lazy

Found = Counter[tuple[str, str]]

KINDS = ("email", "handle", "phone", "card", "expiry", "cvv", "name")
GLIMPSES = 10
CANNOT_FIND = (
    "Masking cannot find street addresses, names that the file does not give, account numbers, "
    "passwords, or numbers that are spelled out. Read the result before you pass it on."
)

_LOOKALIKES = {
    **dict.fromkeys("\t\u00a0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008", " "),
    **dict.fromkeys("\u2009\u200a\u202f\u205f\u3000", " "),
    **dict.fromkeys("\r\x85\u2028\u2029", "\n"),
    **dict.fromkeys("‐‑‒–—―−", "-"),
    **dict.fromkeys("‘’ʼ`´", "'"),
    **dict.fromkeys("·•・", "."),
}
_INVISIBLE = r"\u00ad\u0300-\u036f\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
# What is written with more characters than it stands for.
_LONGHAND = lazy(
    rf"[{_INVISIBLE}]+|\r(?=\n)|%(?:25)?(?P<hex>[2-7][0-9A-Fa-f])|&#(?P<decimal>[3-9]\d);"
    r"|(?P<space>&nbsp;)|\\(?=[-_.+()@])"
)


def mask(
    text: str, found: Found | None = None, names: Sequence[str] = (), keep: Sequence[str] = ()
) -> str:
    """Replace each detail with its kind, such as [phone], and count it in `found`.

    `names` are the customer's. `keep` are numbers, addresses, @domains, @handles and names that stay.
    """
    pieces, done = [], 0
    for start, end, kind in masked_spans(text, names, keep):
        pieces += [text[done:start], f"[{kind}]"]
        done = end
        if found is not None:
            found[kind, text[start:end]] += 1
    return "".join(pieces) + text[done:]


def masked_spans(text: str, names: Sequence[str] = (), keep: Sequence[str] = ()) -> list[Masked]:
    """What `mask` replaces, as (start, end, kind): in order, and with no overlap."""
    plain, places = _plain(text)
    addresses = list(find_addresses(plain))
    rest = "".join(_without(addresses, plain))
    spans: list[Masked] = []
    for start, end, kind in sorted([*addresses, *find_numbers(rest), *find_names(rest, names)]):
        if any(_is_kept(plain[start:end], kind, _plain(each.strip())[0]) for each in keep):
            continue
        start, end = places[start], places[end]
        if spans and start < spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1]), spans[-1][2]
        else:
            spans.append((start, end, kind))
    return spans


def masking_notes(found: Found) -> list[str]:
    """What was masked, in glimpses, and what masking cannot find."""
    notes = []
    for kind in KINDS:
        if values := {value: n for (each, value), n in found.items() if each == kind}:
            glimpses = list(filter(None, dict.fromkeys(glimpse(kind, value) for value in values)))
            shown = ": " + ", ".join(glimpses[:GLIMPSES]) if glimpses else ""
            more = f" and {len(glimpses) - GLIMPSES:,} more" if len(glimpses) > GLIMPSES else ""
            notes.append(f"Masked as [{kind}] ({sum(values.values()):,}){shown}{more}.")
    return [*notes, CANNOT_FIND]


def glimpse(kind: str, value: str) -> str:
    """Enough of a masked value to recognise it by, without printing it again."""
    value = _plain(value)[0]
    if kind in ("phone", "card"):
        return "…" + re.sub(r"\D", "", value)[-4:]
    if kind == "email":
        return f"{value[0]}…" + "".join(value.partition("@")[1:])
    return {"handle": f"{value[:2]}…", "name": f"{value[0]}…"}.get(kind, "")


def _is_kept(value: str, kind: str, kept: str) -> bool:
    if kind == "phone":
        return is_same_number(value, kept)
    value, kept = value.casefold(), kept.casefold()
    return value == kept or (kind == "email" and kept.startswith("@") and value.endswith(kept))


class _PlainLetters(dict[int, str]):
    """For `str.translate`: one character for each, with digits and punctuation in ASCII."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        narrow = unicodedata.normalize("NFKC", letter) if 0xFF01 <= code <= 0xFF5E else letter
        self[code] = str(int(letter)) if letter.isdecimal() else _LOOKALIKES.get(letter, narrow)
        return self[code]


_PLAIN_LETTERS = _PlainLetters()


def _plain(text: str) -> tuple[str, Sequence[int]]:
    """The text as a reader takes it, and the place in `text` of each character and of the end."""
    pieces: list[str] = []
    places: list[int] = []
    done = 0
    if not text.isascii() or any(mark in text for mark in "%&\r\\"):
        for match in _LONGHAND.finditer(text):
            code = int(match["hex"], 16) if match["hex"] else int(match["decimal"] or 0)
            short = chr(code) if code else " " * bool(match["space"])
            pieces += [text[done : match.start()], short]
            places += range(done, match.start() + len(short))
            done = match.end()
    plain = ("".join(pieces) + text[done:]).translate(_PLAIN_LETTERS)
    rest = range(done, len(text) + 1)
    return plain, [*places, *rest] if done else rest


def _without(spans: Sequence[Masked], text: str) -> Iterator[str]:
    done = 0
    for start, end, _ in spans:
        yield text[done:start] + "~" * (end - start)
        done = end
    yield text[done:]
