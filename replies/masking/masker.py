"""The one masker: for training files, reports, and whatever is sent to a judge."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

from policylab.replies.masking.addresses import find_addresses
from policylab.replies.masking.identifiers import find_emails, find_identifiers
from policylab.replies.masking.introductions import find_introduced
from policylab.replies.masking.joined import find_joined
from policylab.replies.masking.labelled import find_labelled, kind_named_by
from policylab.replies.masking.names import find_names
from policylab.replies.masking.numbers import find_numbers, find_security_codes
from policylab.replies.masking.passage import Detail, Passage, fold, plain_text
from policylab.replies.masking.phone_plans import is_same_number
from policylab.replies.masking.wording import pattern, table
from policylab.scorer.cases import Case
from policylab.scorer.conditions import Value
from policylab.scorer.conversation import AGENT, CALL, CUSTOMER, RESULT, Conversation, Turn
from policylab.scorer.language.text import Span
from policylab.scorer.score import Score

Found = Counter[tuple[str, str]]  # By kind and value.
MOST_LEARNED = 100  # Of the names in one conversation, which may be a year of a group chat.
SHORTEST_FACT = 5  # A shorter value is not looked for in the text, where it may mean anything.

_PERSON = pattern(r"(?:{people.roles} ?)?(?:(?:{people.name_parts} ?)?name)?")
_KINDS_OF_FACTS = table("facts")
_WORD = pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

_AN_ACCOUNT = pattern(
    r"(?i)(?:user|customer|client|member|account|patient)[ _-]?(?:id|number|name)"
)


class Masked(NamedTuple):
    """A text after masking. `details` are (start, end, kind) in the original, in order."""

    text: str
    details: Sequence[Detail]

    def from_original(self, span: Span) -> Span:
        """Where these words now stand. A mask that they touch is taken in whole."""
        return _moved(span, self._pairs())

    def to_original(self, span: Span) -> Span:
        """Where these words of the masked text stood."""
        return _moved(span, [(new, old) for old, new in self._pairs()])

    def _pairs(self) -> list[tuple[Span, Span]]:
        pairs, shift = [], 0
        for start, end, kind in self.details:
            pairs.append(((start, end), (start + shift, start + shift + len(f"[{kind}]"))))
            shift += len(f"[{kind}]") - (end - start)
        return pairs


class Masker:
    """For one conversation. It replaces each detail with its kind, and counts it in `found`.

    `people` are the names of its customers. `keep` are numbers, addresses, @domains, @handles and
    names that stay, and so do the names of its agents. Without `names`, all names do.
    """

    def __init__(
        self, people: Iterable[str] = (), keep: Iterable[str] = (), names: bool = True
    ) -> None:
        self.found = Found()
        self._people, self._names = tuple(people), names
        self._keep = [plain_text(each.strip())[0] for each in keep]
        self._agents = set[str]()  # The words of their names.
        self._personal: dict[str, str] = {}  # The kind of each personal fact, by its folded value.

    @classmethod
    def for_case(
        cls,
        case: Case,
        *texts: str,
        people: Iterable[str] = (),
        keep: Iterable[str] = (),
        names: bool = True,
        agents: Iterable[str] = (),
    ) -> Self:
        """It knows the case's personal facts, and the people whom its message and these texts name."""
        masker = cls(people, keep, names)
        for name, value in case.facts.items():
            if (kind := _personal_kind(name, value)) == "name":
                masker._people += (str(value),)
            elif kind and len(str(value)) >= SHORTEST_FACT:
                masker._personal[fold(plain_text(str(value))[0])] = kind
        masker._agents = _words_of(*agents) - _words_of(*masker._people)
        if names:
            masker._learn_names(case.message, *texts)
        return masker

    @classmethod
    def for_conversation(
        cls, conversation: Conversation, keep: Iterable[str] = (), names: bool = True
    ) -> Self:
        turns = conversation.turns
        return cls.for_case(
            Case(None, conversation.facts),
            *(turn.text for turn in turns if turn.role in (AGENT, CUSTOMER)),
            people=conversation.customers,
            keep=keep,
            names=names,
            agents={turn.author for turn in turns if turn.author and turn.role == AGENT},
        )

    def text(self, text: str) -> str:
        return self.masked(text).text

    def masked(self, text: str) -> Masked:
        pieces, done, details = [], 0, self._details(text)
        for start, end, kind in details:
            pieces += [text[done:start], f"[{kind}]"]
            self.found[kind, text[start:end]] += 1
            done = end
        return Masked("".join(pieces) + text[done:], details)

    def case(self, case: Case) -> Case:
        """Its message and its personal facts are masked. Amounts, days and the like stay."""
        facts = {name: self._fact(name, value) for name, value in case.facts.items()}
        return replace(case, facts=facts, message=self.text(case.message))

    def turn(self, turn: Turn) -> str:
        """A tool's JSON is masked field by field, since a field's name says what it holds."""
        try:
            data = json.loads(turn.text) if turn.role in (CALL, RESULT) else None
            if isinstance(data, dict | list):
                return json.dumps(self._data("", data), ensure_ascii=False)
        except (ValueError, RecursionError):
            pass
        return self.text(turn.text)

    def _data(self, name: str, value: Any, kind: str | None = None) -> Any:
        """All that stands under a personal field, such as an address, is of that `kind`."""
        if isinstance(value, dict):
            kind = kind or next(
                (each for each in ("address", "name") if name.lower().endswith(each)), None
            )
            return {self.text(key): self._data(key, each, kind) for key, each in value.items()}
        if isinstance(value, list):
            return [self._data(name, each, kind) for each in value]
        if value is None or isinstance(value, bool):
            return value
        kind = kind or ("account" if _AN_ACCOUNT.fullmatch(name) else None)
        if kind:
            self.found[kind, str(value)] += 1
        return f"[{kind}]" if kind else self._fact(name, value)

    def score(self, score: Score) -> Score:
        """With its marks moved to where their words now stand."""
        masked = self.masked(score.text)

        def moved(spans: Iterable[Span]) -> list[Span]:
            return list(map(masked.from_original, spans))

        return replace(
            score,
            text=masked.text,
            verdicts=[each._replace(spans=moved(each.spans)) for each in score.verdicts],
            decision_spans=[],
            unread=moved(score.unread),
        )

    def _learn_names(self, *texts: str) -> None:
        """A name that is introduced once is masked wherever it stands."""
        plain = (plain_text(text)[0] for text in texts)
        named = Counter(
            text[start:end] for text in plain for start, end, _ in find_introduced(text)
        )
        self._people += tuple(name for name, _ in named.most_common(MOST_LEARNED))

    def _fact(self, name: str, value: Value) -> Value:
        kind, text = _personal_kind(name, value), str(value)
        if kind is None or (kind == "name" and "@" in text and "<" not in text):
            # Its name goes before it, so that an order's number is known for one.
            label = " ".join(re.findall(r"[^\W_]+", name))
            return self.text(f"{label}: {text}").partition(": ")[2] if value == text else value
        if self._stays(text, kind):
            return value
        self.found[kind, text] += 1
        return f"[{kind}]"

    def _details(self, text: str) -> list[Detail]:
        plain, places = plain_text(text)
        merged: list[Detail] = []
        for detail in sorted(self._find(plain), key=lambda each: (each.start, -each.end)):
            if merged and _are_one(merged[-1], detail, plain):
                merged[-1] = merged[-1]._replace(end=max(detail.end, merged[-1].end))
            else:
                merged.append(detail)
        return [
            Detail(places[start], places[end], kind)
            for start, end, kind in merged
            if not self._stays(plain[start:end], kind)
        ]

    def _find(self, plain: str) -> Iterator[Detail]:
        passage = Passage(plain)
        yield from (emails := list(find_emails(passage)))
        passage.strike(emails)
        for value, kind in self._personal.items():
            for match in re.finditer(rf"(?<!\w){re.escape(value)}(?!\w)", passage.folded):
                yield Detail(*match.span(), kind)
        # The surer searches come first, and each hides what it found from the next.
        for find in (find_identifiers, find_security_codes, find_labelled):
            yield from (found := list(find(passage)))
            passage.strike(found)
        yield from find_addresses(passage)
        yield from find_numbers(passage)
        if self._names:
            known = find_names(passage.text, passage.folded, self._people)
            yield from (names := [*known, *find_introduced(passage.text)])
            yield from find_joined(passage.text, passage.folded, names) if names else ()

    def _stays(self, value: str, kind: str) -> bool:
        is_an_agent = kind == "name" and self._agents and _words_of(value) <= self._agents
        if is_an_agent or (kind == "name" and not self._names):
            return True
        return any(_is_kept(value, kind, kept) for kept in self._keep)


def _personal_kind(name: str, value: object) -> str | None:
    """Such as "customer", "shipping_address" and "dateOfBirth", but not "customer_tier"."""
    words = " ".join(_WORD.findall(name)).lower()
    if isinstance(value, bool) or not words or not str(value or "").strip():
        return None
    if _PERSON.fullmatch(words):
        return "name" if re.search(r"[^\W\d_]", str(value)) else None
    bare = re.sub(r" (?:number|no|line)\Z", "", words)
    if bare.endswith(("ip address", "mac address", "web address")):
        return None
    return kind_named_by(words) or _KINDS_OF_FACTS.get(bare.rpartition(" ")[2])


def _words_of(*names: str) -> set[str]:
    return {
        word for name in names for word in re.findall(r"[^\W\d_]+", fold(name.partition("@")[0]))
    }


def _are_one(first: Detail, second: Detail, text: str) -> bool:
    if second.start < first.end:
        return True
    is_in_pieces = first.kind == second.kind and first.kind in ("name", "address")
    return is_in_pieces and text[first.end : second.start] in ("", " ")


def _moved(span: Span, pairs: Iterable[tuple[Span, Span]]) -> Span:
    start, end = span
    for (low, high), (new_low, new_high) in pairs:
        if span[0] >= low:
            start = new_low if span[0] < high else span[0] - high + new_high
        if span[1] > low:
            end = max(span[1] - high, 0) + new_high
    return start, end


def _is_kept(value: str, kind: str, kept: str) -> bool:
    if kind == "phone":
        return is_same_number(value, kept)
    value, kept = value.casefold(), kept.casefold()
    if kind == "address":  # It may be written with or without its town.
        own, given = (re.findall(r"\w+", each) for each in (value, kept))
        shared = min(len(own), len(given))
        return shared > 1 and own[:shared] == given[:shared]
    if kind == "handle":  # It may be written as a link.
        return len({each.rstrip("/").rpartition("/")[2].lstrip("@") for each in (value, kept)}) == 1
    return value == kept or (kind == "email" and kept.startswith("@") and value.endswith(kept))
