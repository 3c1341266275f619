"""Text as the encoder's word pieces. It is plain Python, so the tab runs this very code."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

START, END, UNKNOWN = "[CLS]", "[SEP]", "[UNK]"
CURRENCIES = "£€¥₹"

# What these spell says nothing about what a sentence does, and would cost many tokens.
_STAND_INS = (
    (re.compile(r"\b(?:https?://|www\.)[!-~]*[a-z0-9/]"), "link"),
    (re.compile(r"(?<![\w.+-])[a-z0-9.+_-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+"), "email"),
    (re.compile(r"(?<!\d)(?:\d{3,}(?:-\d{3,})+|\d{5,})"), "555"),
    (re.compile(r"([\W_])\1{3,}"), r"\1\1\1"),
)
_WORD = re.compile(r"[^\W_]+|\S")
_PLAIN = {
    **dict.fromkeys("’‘ʼ‛′", "'"),
    **dict.fromkeys("“”„«»", '"'),
    **dict.fromkeys("‐‑‒–—―−•·", "-"),
    **dict(zip("ßæœøłđı", ("ss", "ae", "oe", "o", "l", "d", "i"), strict=True)),
}
# Cyrillic and Greek letters that pass for Latin ones inside a Latin word.
_DISGUISES = str.maketrans("авекмнорстухіјѕԁαβεικνορτυχ", "abekmhopctyxijsdabeikvoptux")
_LATIN = re.compile("[a-z]")
_LONGEST_PIECE = 18


def words_of(text: str) -> list[str]:
    """Words and marks, in lower case and without accents."""
    if not text.isascii():
        text = "".join(map(_plain, unicodedata.normalize("NFKD", text).lower()))
    text = text.lower()
    for pattern, stand_in in _STAND_INS:
        text = pattern.sub(stand_in, text)
    return _WORD.findall(text)


@lru_cache(maxsize=4096)
def _plain(letter: str) -> str:
    kind = unicodedata.category(letter)
    return "" if kind[0] == "M" or kind == "Cf" else _PLAIN.get(letter, letter)


class Vocabulary:
    """BERT's WordPiece, on its Latin pieces alone. A word in another script is one unknown."""

    def __init__(self, pieces: Sequence[str]) -> None:
        self.pieces = pieces
        self._ids = {piece: index for index, piece in enumerate(pieces)}
        self.start, self.end = self._ids[START], self._ids[END]
        self._of_word = lru_cache(maxsize=20_000)(self._split)

    def encode(self, text: str) -> list[int]:
        return [piece for word in words_of(text) for piece in self._of_word(word)]

    def _split(self, word: str) -> tuple[int, ...]:
        if word in self._ids:
            return (self._ids[word],)
        if not _LATIN.search(word):
            if not word.isalnum():  # An emoji or a rare mark is no sign of another language.
                return (self._ids["~"],)
            if not word.isascii():
                return (self._ids[UNKNOWN],)
        word, ids, start = word.translate(_DISGUISES), [], 0
        while start < len(word):
            for end in range(min(len(word), start + _LONGEST_PIECE), start, -1):
                if (piece := ("##" if start else "") + word[start:end]) in self._ids:
                    break
            ids.append(self._ids.get(piece, self._ids[UNKNOWN]))
            start = end
        return tuple(ids)
