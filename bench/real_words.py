"""Rewrites routing/real_words.txt: the ordinary words that the vocabulary would take for slips.

Give it word lists, such as /usr/share/dict/american-english and british-english (SCOWL).
"""

import sys
import textwrap
from pathlib import Path

from policylab.routing.vocabulary_file import REAL_WORDS, load_vocabulary
from policylab.routing.words import MISTYPED


def main(lists: list[str]) -> None:
    words = {word for name in lists for word in Path(name).read_text(encoding="utf-8").split()}
    REAL_WORDS.write_text("")
    speller = load_vocabulary().speller
    near = sorted(
        word
        for word in words
        if word.isascii() and word.isalpha() and word.islower()
        if MISTYPED in speller.words(word)[0].readings.values()
    )
    REAL_WORDS.write_text(textwrap.fill(" ".join(near), 100) + "\n")
    print(f"{len(near):,} words")


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
