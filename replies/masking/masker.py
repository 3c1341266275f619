"""The one masker: for training files, reports, and whatever is sent to a judge."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from policylab.replies.masking.emails import find_emails
from policylab.replies.masking.labels import find_labels
from policylab.replies.masking.names import find_names
from policylab.replies.masking.numbers import find_numbers
from policylab.replies.masking.phone_plans import is_same_number
from policylab.replies.masking.plain_text import Detail, fold, plain_text, without
from policylab.scorer.cases import Case
from policylab.scorer.conversation import Conversation
from policylab.scorer.language.text import Span

Found = Counter[tuple[str, str]]  # By kind and value.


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
    names that stay. Without `names`, all names do.
    """

    def __init__(
        self, people: Iterable[str] = (), keep: Iterable[str] = (), names: bool = True
    ) -> None:
        self._people = tuple(people) if names else ()
        self._keep = [plain_text(each.strip())[0] for each in keep]
        self.found: Found = Counter()

    @classmethod
    def for_case(
        cls,
        case: Case,
        *texts: str,
        people: Iterable[str] = (),
        keep: Iterable[str] = (),
        names: bool = True,
    ) -> Self:
        """It knows the people whom the case's facts, its message and these texts name."""
        named = [str(case.facts["customer"])] if "customer" in case.facts else []
        return cls([*people, *named], keep, names)

    @classmethod
    def for_conversation(
        cls, conversation: Conversation, keep: Iterable[str] = (), names: bool = True
    ) -> Self:
        texts = (turn.text for turn in conversation.turns)
        case = Case(None, conversation.facts)
        return cls.for_case(case, *texts, people=conversation.customers, keep=keep, names=names)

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
        facts = {k: self.text(v) if isinstance(v, str) else v for k, v in case.facts.items()}
        return replace(case, facts=facts, message=self.text(case.message))

    def _details(self, text: str) -> list[Detail]:
        plain, places = plain_text(text)
        addresses = list(find_emails(plain))
        rest = without(addresses, plain)
        folded = fold(rest)
        spans: list[Detail] = []
        found = [
            *addresses,
            *find_numbers(rest, folded, find_labels(folded)),
            *find_names(rest, self._people),
        ]
        for start, end, kind in sorted(found):
            if any(_is_kept(plain[start:end], kind, each) for each in self._keep):
                continue
            start, end = places[start], places[end]
            if spans and start < spans[-1][1]:
                spans[-1] = spans[-1]._replace(end=max(end, spans[-1].end))
            else:
                spans.append(Detail(start, end, kind))
        return spans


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
    return value == kept or (kind == "email" and kept.startswith("@") and value.endswith(kept))
