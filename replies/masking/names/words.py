"""The words that make up a name: what each can be, and where the name ends."""

import re
from functools import lru_cache
from typing import NamedTuple

from policylab.replies.masking.text.lexicon import is_a_surname, is_given_name, is_ordinary
from policylab.replies.masking.text.wording import either, listed
from policylab.scorer.language.lazy import lazy

MOST_WORDS = 5

PAUSE = lazy(r" ?(?:[,.!?:;)\n]|- |\Z)")
ACTS = lazy(rf" {either('names.verbs')}\b")
# A capital after two small letters starts another word, but for "MacLeod" and its like.
_WORD = (
    r"(?:Ma?c(?=[A-Z]))?[^\W\d_]"
    r"(?:(?!(?<=[a-z]{2})[A-Z])[^\W\d_]|-(?=[A-ZÀ-Ž]|[a-z]{2,5}\b)|(?<=\b[OoDd])'(?=\w\w))*"
)
_FIRST_WORD, _NEXT_WORD = lazy(_WORD), lazy(rf"(?P<gap>(?<=\b[A-Z])\. ?|[ _./]?)(?P<word>{_WORD})")
_NOBODY = ("names.nobody", "names.not_people", "names.times", "grammar.function_words")


class WordClass(NamedTuple):
    """A word is `unknown` if the lists know no use for it but as a name. `nobody` is called so."""

    given: bool
    unknown: bool
    nobody: bool


@lru_cache(maxsize=16_384)
def word_class(word: str) -> WordClass:
    nobody, pieces = any(word in listed(name) for name in _NOBODY), word.split("-")
    unknown = len(word) > 1 and not nobody and not all(map(is_ordinary, pieces))
    return WordClass(is_given_name(pieces[0]), unknown, nobody)


class Name(NamedTuple):
    """Words of a text that may be a name. `word` is the first of them, folded."""

    text: str
    folded: str
    start: int
    end: int
    word: str

    @property
    def first(self) -> WordClass:
        return word_class(self.word)

    @property
    def is_capitalised(self) -> bool:
        written = self.text[self.start : self.end]
        return written[0].isupper() and not written.isupper()

    @property
    def is_one_word(self) -> bool:
        return self.start + len(self.word) == self.end

    @property
    def has_a_surname(self) -> bool:
        rest = re.split("[ _./]", self.folded[self.start + len(self.word) : self.end])
        return word_class(rest[-1]).unknown or (self.first.given and is_a_surname(rest[-1]))

    @property
    def acts(self) -> bool:
        """Whether a word follows such as "said" or "here"."""
        return bool(ACTS.match(self.folded, self.end))

    @property
    def pauses(self) -> bool:
        return bool(PAUSE.match(self.text, self.end)) or self.acts

    def before(self, count: int) -> str:
        return self.text[max(self.start - count, 0) : self.start]

    def goes_on(self, words: str) -> bool:
        return self.folded.startswith(words, self.end)


def name_at(text: str, folded: str, start: int, is_sure: bool) -> Name | None:
    if not (word := _FIRST_WORD.match(text, start)):
        return None
    end = end_of_name(text, folded, start, word.end(), is_sure)
    return Name(text, folded, start, end, folded[start : word.end()])


def end_of_name(text: str, folded: str, start: int, end: int, is_sure: bool = False) -> int:
    """Where a name ends that begins with these words. One that `is_sure` may end in any word."""
    is_lower, reached = text[start].islower(), end
    for _ in range(MOST_WORDS):
        if not (match := _NEXT_WORD.match(text, reached)):
            break
        written, word = match["word"], folded[match.start("word") : match.end()]
        pauses = PAUSE.match(text, match.end())
        is_initial = len(word) == 1 and (written.isupper() or (is_lower and word not in "aurwx"))
        if word in listed("names.particles") or (is_initial and word != "i"):
            reached = match.end()
            end = reached if pauses and written[0].isupper() else end
            continue
        ends_a_sentence = match["gap"] == "." and not is_lower and text[reached - 1].islower()
        if word_class(word).nobody or ends_a_sentence or folded.startswith("'t", match.end()):
            break
        may_be_one = word_class(word).unknown or (is_sure and pauses)
        may_be_one = may_be_one or (is_a_surname(word) and (is_sure or pauses))
        is_capitalised = written[0].isupper() and not written.isupper()
        if not (
            is_capitalised
            or (
                may_be_one
                and (
                    is_lower or (written.isupper() and (len(word) > 3 or text[start:end].isupper()))
                )
            )
        ):
            break
        reached = end = match.end()
    return end
