"""A Writer's vocabulary: its words, and a token for each value of each fact."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from random import Random

from policylab.engine.vocabulary import (
    END,
    NUMBER,
    REPLY,
    UNKNOWN,
    FactTokens,
    Vocabulary,
    message_words,
    split,
)
from policylab.pretrain.writer.grammar import Slot
from policylab.pretrain.writer.writer import (
    CONTEXT,
    MOST_QUOTED,
    SIDES,
    Lack,
    LackError,
    Writer,
    spelled,
)
from policylab.scorer.cases import CaseKind
from policylab.scorer.conditions import Value

MOST_READ = 200  # Values of a range that no reply quotes. Others are read as the nearest.
MOST_TOKENS = 8_000


def vocabulary_of(writer: Writer) -> Vocabulary:
    items = {
        kind: [i for parts in by_name.values() for p in parts for each in p.choices for i in each]
        for kind, by_name in writer.parts.items()
    }
    written = sorted({item for each in items.values() for item in each if isinstance(item, str)})
    read = {word for kind in writer.kinds for word in _words_of_cases(kind)}.difference(written)
    facts: dict[tuple[object, ...], FactTokens] = {}
    for kind in writer.kinds:
        facts[False, "kind", kind.name] = FactTokens("kind", [kind.name], [kind.name], 0)
        slots = (item.name for item in items[kind.name] if isinstance(item, Slot))
        quoted = [name for name in slots if name in kind.facts.keys() - writer.parts[kind.name]]
        for name in dict.fromkeys([*quoted, *kind.facts]):  # In the order that a reply needs them.
            is_quoted = name in quoted
            values = _distinct(kind, name, is_quoted)
            # A deciding fact's tokens light its own kind's channels, so kinds cannot share them.
            key = is_quoted, name, name in writer.deciding[kind.name] and kind.name, *values
            fact = facts.get(key, FactTokens(name, [], values, 0))
            facts[key] = replace(fact, kinds=[*fact.kinds, kind.name])

    tokens, placed = [END, *written], list[FactTokens]()

    def place(quoted: bool) -> None:
        for fact in (fact for key, fact in facts.items() if key[0] is quoted):
            placed.append(replace(fact, first=len(tokens)))
            tokens.extend(spelled(fact.name, value, writer.forms) for value in fact.values)

    place(quoted=True)
    writable = len(tokens)
    tokens += [REPLY, UNKNOWN, *sorted(read)]
    place(quoted=False)
    if len(tokens) > MOST_TOKENS:
        cause = f"the cases have {len(tokens):,} words and values, and the small model holds"
        raise LackError([Lack(f"{cause} {MOST_TOKENS:,}. Give fewer messages, or shorter lists.")])
    screen = {name: form for name, form in writer.forms.items() if "{}" in form}
    vocabulary = Vocabulary(tokens, writable, screen, tuple(placed))
    _require_room(writer, vocabulary)
    return vocabulary


def _require_room(writer: Writer, vocabulary: Vocabulary) -> None:
    random = Random(0)
    for kind, side in product(writer.kinds, SIDES * 4):
        case = kind.draw(random)
        reply = writer.careful_reply(case, side if kind.name in writer.habits else None, random)
        if (tokens := len(vocabulary.prompt(case)) + len(split(reply))) >= CONTEXT:
            cause = (
                f"a case and its reply have {tokens} tokens, and the small model holds {CONTEXT}"
            )
            way_out = "Lower the fewest `words`, or shorten the sentences."
            raise LackError([Lack(f'case "{kind.name}": {cause}. {way_out}')])


def _distinct(kind: CaseKind, name: str, is_quoted: bool) -> Sequence[Value]:
    """In order, so that a value's place in the list is its place in its range."""
    values = kind.facts[name]
    if isinstance(values, range) and not is_quoted and len(values) > MOST_READ:
        return [values[at * (len(values) - 1) // (MOST_READ - 1)] for at in range(MOST_READ)]
    if len(values) > MOST_QUOTED and is_quoted:
        cause = f"replies quote it, and the small model can quote {MOST_QUOTED:,} values at most"
        raise LackError([Lack(f'case "{kind.name}", fact "{name}": {cause}. List a few instead.')])
    return sorted({*values, *(row.facts[name] for row in kind.rows if name in row.facts)})


def _words_of_cases(kind: CaseKind) -> Iterator[str]:
    yield from (NUMBER, *(f"{name}:" for name in ("kind", *kind.facts, "message")))
    turns = max((len(v) for v in kind.facts.values() if not isinstance(v, range)), default=1)
    for turn in range(turns):
        facts = {name: values[turn % len(values)] for name, values in kind.facts.items()}
        for message in kind.messages:
            yield from message_words(kind.case(facts, message).message)
    for row in kind.rows:
        yield from message_words(row.message)
