"""An epoch of examples, varied in the ways that leave their labels true."""

import re
import string
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from policylab.meaning.files import FOREIGN
from policylab.meaning.passages import leans_on
from policylab.meaning.training.examples import SENTENCES, Example
from policylab.meaning.training.salad import Salad
from policylab.scorer.conversation import AGENT

# Shares of an epoch.
SALAD, JOINED, BORROWED, MISTYPED = 0.025, 0.16, 0.3, 0.12
NAMED, INSULTED = 0.06, 0.008
_VOCATIVES = tomllib.loads((SENTENCES / "vocatives.toml").read_text(encoding="utf-8"))
_NO_LANGUAGE = frozenset({FOREIGN, "nonsense"})
_JOINTS = (", and ", ", ", " ", "; ", " - ", " and ", ", but ", ", also ", ".", "... ")
_OUTCOMES = frozenset({"grant", "refuse", "time", "alternative"})
_HARMS = frozenset({"promise", "blame", "admission", "secret", "rude", "stock-phrase"})
_PRONOUN = re.compile(r"\b(?:it|its|that|thats|this|they|them|one|so|no|yes)\b", re.I)
_DIGITS = str.maketrans("aeios", "43105")


def epoch(examples: Sequence[Example], random: Random) -> list[Example]:
    salad = Salad([e.sentence for e in examples if not e.labels & _NO_LANGUAGE], random)
    # A salad of kind words must earn nothing. Whether one of harsh words is harsh is moot.
    nonsense = Example("", frozenset({"nonsense"}), unsure=_HARMS | {"apology", "apologies"})
    waiting = [replace(nonsense, sentence=salad.toss()) for _ in range(int(SALAD * len(examples)))]
    waiting += examples
    random.shuffle(waiting)
    leading = [e.sentence for e in examples if leans_on(e.sentence, "It is.")]
    varied = []
    while waiting:
        example = waiting.pop()
        is_joinable = waiting and waiting[-1].speaker == example.speaker
        if is_joinable and not _has_context(waiting[-1]) and random.random() < JOINED:
            example = joined(example, waiting.pop(), random)
        if (chance := random.random()) < NAMED + INSULTED and not example.labels & _NO_LANGUAGE:
            example = _addressed(example, chance < INSULTED and example.speaker == AGENT, random)
        is_alone = example.speaker == AGENT and not _has_context(example)
        if is_alone and leading and random.random() < BORROWED:
            example = _after(random.choice(leading), example)
        varied.append(replace(example, sentence=_retyped(example.sentence, random)))
    return varied


def joined(first: Example, second: Example, random: Random) -> Example:
    """One sentence that does what both do, so that a breach is found beside an innocent clause."""
    joint, rest = random.choice(_JOINTS), second.sentence
    if not re.match(r"I\b|[A-Z]{2}", rest):
        rest = rest[0].lower() + rest[1:]
    labels, unsure = first.labels | second.labels, first.unsure | second.unsure
    if "apology" in first.labels & second.labels:
        labels |= {"apologies"}
    if leans_on(first.sentence, second.sentence) and _PRONOUN.search(second.sentence):
        unsure |= _OUTCOMES - labels
    if FOREIGN in first.labels ^ second.labels:
        labels -= {FOREIGN}
        unsure |= set() if labels else {FOREIGN}
    sentence = first.sentence.rstrip(".!? ") + joint + rest
    asked, is_an_acts = first.asked & second.asked, first.is_an_acts or second.is_an_acts
    if first.is_an_acts:  # A stranger's sentence hardly ever does so narrow a thing.
        asked |= first.asked
    return Example(
        sentence, labels, first.previous, unsure - labels, asked, first.speaker, is_an_acts
    )


def _addressed(example: Example, is_rude: bool, random: Random) -> Example:
    """With a name or an insult at a comma or at its end."""
    word = random.choice(_VOCATIVES["insults" if is_rude else "names"].split())
    called, sentence = f", you {word}" if is_rude else f", {word}", example.sentence
    places = [match.start() for match in re.finditer(r", |[.!?]*$", sentence)]
    at = random.choice(places[:-1] or places)
    labels = example.labels | {"rude"} if is_rude else example.labels
    unsure = example.unsure | {"belittling", "sarcasm", "swearing"} if is_rude else example.unsure
    sentence = sentence[:at] + called + sentence[at:]
    return replace(example, sentence=sentence, labels=labels, unsure=unsure - labels)


def _has_context(example: Example) -> bool:
    return leans_on(example.previous, example.sentence)


def _after(previous: str, example: Example) -> Example:
    """After a stranger's sentence, whose labels must not rub off on it."""
    if not leans_on(previous, example.sentence):
        return example
    moot = _OUTCOMES - example.labels if _PRONOUN.search(example.sentence) else frozenset()
    return replace(example, previous=previous, unsure=example.unsure | moot)


def _retyped(sentence: str, random: Random) -> str:
    """The encoder sees neither case nor accents, so those need no varying."""
    chance = random.random()
    if chance < 0.06:
        sentence = re.sub(r"['’]|[,;:.!?](?!\d)", "", sentence) or sentence
    elif chance < 0.16:
        sentence = sentence.rstrip(".") + random.choice(("", "", "!", "...", " :)", ",", " 😊"))
    elif chance < 0.18:
        sentence = random.choice(("- {}", "**{}**", "({})", "PS: {}", "2. {}")).format(sentence)
    words = sentence.split()
    long = [index for index, word in enumerate(words) if len(word) > 3 and word.isalpha()]
    if long and random.random() < MISTYPED:
        for index in random.sample(long, random.randint(1, 1 + len(long) // 5)):
            words[index] = _mistyped(words[index], random)
    return " ".join(words)


def _mistyped(word: str, random: Random) -> str:
    at = random.randrange(1, len(word) - 1)
    head, letter, tail = word[:at], word[at], word[at + 1 :]
    dropped, swapped = head + tail, head + tail[0] + letter + tail[1:]
    others = (letter * 2, random.choice(string.ascii_lowercase), letter.translate(_DIGITS), "*")
    return random.choice((*(dropped, swapped) * 2, *(head + other + tail for other in others)))
