"""Rewrites the masker's lists: words and proper nouns from SCOWL, and people's names from Faker.

    python -m bench.masking_lexicon /usr/share/dict/scowl

It needs Debian's `scowl` and PyPI's `faker`, which nothing else here does.
"""

import re
import sys
import textwrap
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path

from policylab.replies.masking import lexicon
from policylab.replies.masking.passage import fold

SPELLINGS = ("english", "american", "british")
COMMON = ("words.10", "words.20", "words.35")
RARER = ("words.40", "words.50", "upper.35", "upper.40", "upper.50")
LOCALES = """cs_CZ da_DK de_AT de_LU en en_GB en_IE en_IN en_KE en_NG en_NZ en_PK en_US es_AR es_CO es_ES
es_MX fi_FI fr_BE fr_DZ fr_FR ha_NG hr_HR hu_HU id_ID ig_NG it_IT ja_JP lt_LT nl_NL no_NO pl_PL pt_BR
pt_PT ro_RO sk_SK sv_SE sw tw_GH yo_NG zu_ZA"""


def people(part: str, locales: str = LOCALES) -> Iterator[str]:
    for locale in locales.split():
        provider = import_module(f"faker.providers.person.{locale}").Provider
        for attribute in filter(re.compile(f"{part}_.*names").match, dir(provider)):
            if isinstance(names := getattr(provider, attribute), tuple | list | dict):
                yield from map(fold, names)


def write(name: str, words: Iterable[str]) -> None:
    text = textwrap.fill(" ".join(sorted(words)), 100) + "\n"
    Path(lexicon.__file__).with_name(f"{name}.txt").write_text(text)
    print(f"{name}: {len(text.split()):,}")


def read(scowl: Path, lists: Iterable[str]) -> set[str]:
    paths = [path for name in lists for each in SPELLINGS for path in scowl.glob(f"{each}-{name}")]
    words = {fold(word) for path in paths for word in path.read_text("utf-8").split()}
    return set(filter(re.compile("[a-z]+").fullmatch, words))


def main(scowl: Path) -> None:
    words = read(scowl, COMMON)
    names = set(filter(re.compile("[a-z]{3,}").fullmatch, people("first")))
    write("given_names", names)
    write(
        "words", (word for word in words if word in names or words.isdisjoint(lexicon.stems(word)))
    )
    write("surnames", filter(lexicon.is_ordinary, set(people("last", "en_US en_GB"))))
    rarer = read(scowl, RARER) - words - names - set(people("last"))
    known = rarer | words
    write("rarer_words", (w for w in rarer if len(w) > 3 and known.isdisjoint(lexicon.stems(w))))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else sys.exit(__doc__))
