"""Whether a phrase stands in the scope of a negation: "I can't guarantee a date"."""

from functools import lru_cache

from policylab.scorer.language.clauses import clauses_of
from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.sentences import sentence_around
from policylab.scorer.language.text import Span, Text

_NEGATOR = lazy(
    r"\b(?:not|no|never|neither|nor|none|nobody|cannot|cant|wont|dont|unable|impossible|ineligible"
    r"|instead of|rather than)\b|n't\b"
)
# Negative in form only.
_IDIOM = lazy(
    r"\b(?:not (?:only|just|to worry)|why (?:not|don't)|(?:not|never|don't) (?:worry|hesitate"
    r"|forget|mind)|no (?:problem|worries|doubt|matter|questions asked|(?:extra |additional )?"
    r"(?:cost|charge|fee))|no(?:t)? (?:later|more|longer) than|without (?:a doubt|delay|fail"
    r"|charge|question))\b|(?:\bnot|n't) (?:take|be) (?:any )?(?:later|more|longer) than\b"
)
# What follows these is outside the negation before them.
_SCOPE_ENDS = lazy(r"\b(?:other than|apart from|except|besides|beyond|only)\b")
_NEW_SUBJECT = lazy(r"\b(?:i|we|please)\b(?! \w+n't| not| never)")
_TAKES_CLAUSE = lazy(r"\b(?:think|believe|say|saying|mean|agree|accept|admit|that|nor \w+) +$")
_DENIED_AFTER = lazy(
    r"s?(?: (?:or|and|nor) (?:\w+ ){0,2}?\w+)? (?:is|are|was|were|will|would|can|could)"
    r"(?:n't|'t|not| not| no longer| never| unavailable)(?! (?:cost|take|expire|a problem))"
    r"|s? won't be (?:possible|available|offered|needed)"
)


def is_negated(text: Text, span: Span) -> bool:
    first, last = sentence_around(text, span[0])
    return _is_negated_in(text.blocks[first:last], span[0] - first, span[1] - first)


@lru_cache(maxsize=2048)  # Support replies repeat their sentences.
def _is_negated_in(sentence: str, start: int, end: int) -> bool:
    if not _NEGATOR.search(sentence) and "without" not in sentence and "unavail" not in sentence:
        return False
    for clause in clauses_of(sentence):
        if clause.span[0] <= start < clause.span[1]:
            # "If you haven't sent your card number" denies nothing.
            before = "" if clause.supposed else clause.text[: start - clause.span[0]]
            after = clause.text[end - clause.span[0] :]
            return _denies(before, sentence[start:end]) or bool(_DENIED_AFTER.match(after))
    return False


def _denies(before: str, phrase: str) -> bool:
    before = _SCOPE_ENDS.split(_IDIOM.sub("", before))[-1]
    for subject in reversed(list(_NEW_SUBJECT.finditer(before + phrase))):
        if subject.start() <= len(before) and not _TAKES_CLAUSE.search(before[: subject.start()]):
            before = before[subject.start() :]
            break
    # "We can do it without your card number", but "We can't do it without your card number".
    return bool(_NEGATOR.search(before)) != ("without" in before)
