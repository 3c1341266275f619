"""The replies that a report quotes, with all that identifies a customer masked."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from policylab.replies.masking import masker
from policylab.replies.masking.notes import CANNOT_FIND, KINDS
from policylab.replies.review.figures import Reviewed, broken_by
from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.text import Span
from policylab.scorer.score import Score

FOR_EACH_AGENT = 3

_GREETED = lazy(
    r"(?:\A|\n)\W*(?i:hi|hello|hey|dear|good (?:morning|afternoon|evening))(?: there)?,? "
    r"((?:(?:Mrs?|Ms|Mx|Dr)\.? )?[^\W\d_a-z][\w'’-]+(?: [^\W\d_a-z][\w'’-]+){0,2})(?=\s*[,.!:\n])"
)


def choose(replies: Sequence[Reviewed]) -> list[Reviewed]:
    """The worst, taking first those that show a rule which no earlier one has shown."""
    failing = (reply for reply in replies if reply.graded.score.compliant is False)
    chosen, repeats, shown = list[Reviewed](), list[Reviewed](), set[str]()
    for reply in sorted(failing, key=lambda reply: reply.graded.score.reward):
        broken = broken_by(reply.graded.score)
        (repeats if shown.issuperset(broken) else chosen).append(reply)
        shown.update(broken)
    return [*chosen, *repeats[:FOR_EACH_AGENT]][:FOR_EACH_AGENT]


class Masker:
    """Any customer's name is masked in any text, since a reply may greet the wrong one."""

    def __init__(self, replies: Iterable[Reviewed], keep: Sequence[str] = ()) -> None:
        self._names = tuple(sorted({name for each in replies for name in each.graded.customers}))
        self._has_names = bool(self._names)
        self._keep, self._found = keep, Counter[tuple[str, str]]()

    def learn_from(self, reply: str) -> None:
        """Whom a reply greets is a customer, whether the file names them or not."""
        greeted = (name for name in _GREETED.findall(reply) if name not in ("There", "All"))
        self._names += tuple(name for name in greeted if name not in self._names)

    def text(self, text: str) -> str:
        own = masker.Masker(self._names, self._keep)
        own.found = self._found
        return own.text(text)

    def score(self, score: Score) -> Score:
        """With its marks moved to where their words now stand."""
        masked = masker.Masker(self._names, self._keep).masked(score.text)

        def moved(spans: Iterable[Span]) -> list[Span]:
            return list(map(masked.from_original, spans))

        return replace(
            score,
            text=self.text(score.text),
            verdicts=[each._replace(spans=moved(each.spans)) for each in score.verdicts],
            decision_spans=[],
            unread=moved(score.unread),
        )

    def notes(self) -> list[str]:
        """Counts alone: a report is forwarded, so it gives no glimpse of a masked value."""
        counts = Counter(kind for kind, _ in self._found.elements())
        masked = ", ".join(f"[{kind}] {counts[kind]:,}" for kind in KINDS if counts[kind])
        notes = [f"Masked in this report: {masked or 'nothing was found'}.", CANNOT_FIND]
        if not self._has_names:
            notes.append("The files do not name the customers, so only those greeted are masked.")
        return notes
