"""A rulebook's sentences, and each in the plain form that wording.toml's patterns are written for."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from policylab.replies.drafting.wording import pattern, wording
from policylab.scorer.language.amounts import whole_numbers_in_words
from policylab.scorer.language.sentences import split_sentences

_QUOTED = re.compile(
    r'["“„][^"“”„]{1,300}["”“]|«[^«»]{1,300}»|`[^`]{1,300}`'
    r"|(?<![\w'’])['‘](?:[^'‘’]|(?<=\w)['’](?=\w)){1,300}['’](?!\w)"
)


class Plain(NamedTuple):
    """In `text`, «0» stands for the first of the `quotes`, and only hedges are in capitals."""

    text: str
    quotes: tuple[str, ...]

    def quoted_in(self, part: str) -> list[str]:
        return [self.quotes[int(index)] for index in re.findall(r"«(\d+)»", part)]

    def readable(self, part: str) -> str:
        """A part of `text`, with its quotations back in place."""
        return re.sub(r"«(\d+)»", lambda n: f"“{self.quotes[int(n[1])]}”", part.lower())


def sentences_of(text: str) -> list[str]:
    """Together they are the whole text. None ends inside a quotation."""

    def covered(quote: re.Match[str]) -> str:
        closes = quote[0][-2] in ".!?" and re.match(r" [A-Z]", text[quote.end() : quote.end() + 2])
        return "X" * (len(quote[0]) - 1) + ("." if closes else "x")

    starts = [sentence.span[0] for sentence in split_sentences(_QUOTED.sub(covered, text))]
    # The splitter leaves out an opening mark, such as an asterisk, which belongs to what follows.
    cuts = [0, *(len(text[:start].rstrip("*_#>([•+-")) for start in starts[1:]), len(text)]
    return [text[start:end].strip() for start, end in pairwise(cuts) if start < end]


@lru_cache(maxsize=4096)
def plain(sentence: str) -> Plain:
    quotes: list[str] = []

    def set_aside(quote: re.Match[str]) -> str:
        quotes.append(quote[0][1:-1].strip())
        return f"\0{len(quotes) - 1}\1"

    text = _QUOTED.sub(set_aside, re.sub("[\0\1]", "", sentence)).lower()
    text = text.translate({ord("«"): None, ord("»"): None, 0: "«", 1: "»", ord("’"): "'"})
    for (start, end), number in reversed(list(whole_numbers_in_words(text))):
        text = f"{text[:start]}{number}{text[end:]}"
    for written, meant in wording()["rewrite"]:
        text = pattern(written).sub(meant, text)
    return Plain(pattern(r"\b{hedge}\b").sub(lambda hedge: hedge[0].upper(), text), tuple(quotes))
