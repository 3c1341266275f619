"""Grading with a judge. Its questions are gathered over many conversations, to be asked side by side."""

from collections.abc import Iterable, Iterator, Sequence

from policylab.replies.files import Source
from policylab.replies.grading import Batch, Graded, GradedConversation, Pending
from policylab.scorer.meanings import Answer, installed_reader
from policylab.scorer.scoring import Judge, Question, Ruling

AT_ONCE = 256  # Questions, or else batches that wait for them.

_Ruled = tuple[Pending, Sequence[Answer], Judge]  # With a judge that already has its rulings.


def grade_with_judge(batch: Batch, sources: Iterable[Source], judge: Judge) -> Iterator[Graded]:
    """The results of `batch.grade(sources)`, with the `review` rules decided."""
    for pending, answers, recall in _asked(batch, sources, judge):
        yield from pending.finish(answers, recall)


def scorecards(
    batch: Batch, sources: Iterable[Source], judge: Judge | None
) -> Iterator[GradedConversation]:
    batch.go_by_conversation()
    alone = ((each, each.answers(installed_reader), None) for each in batch.prepare(sources))
    for pending, answers, recall in _asked(batch, sources, judge) if judge else alone:
        yield from pending.scorecards(answers, recall)


def _asked(batch: Batch, sources: Iterable[Source], judge: Judge) -> Iterator[_Ruled]:
    waiting: list[tuple[Pending, Sequence[Answer]]] = []
    questions: list[Question] = []
    for pending in batch.prepare(sources):
        answers = pending.answers(installed_reader)
        waiting.append((pending, answers))
        questions += pending.questions(answers)
        if max(len(questions), len(waiting)) >= AT_ONCE:
            yield from _ruled(waiting, questions, judge)
            waiting, questions = [], []
    yield from _ruled(waiting, questions, judge)


def _ruled(
    waiting: Sequence[tuple[Pending, Sequence[Answer]]], questions: Sequence[Question], judge: Judge
) -> Iterator[_Ruled]:
    known = dict(zip(map(_key, questions), judge(questions), strict=True))

    def recall(asked: Sequence[Question]) -> list[Ruling]:
        """A reply whose facts turn out to be unusable is graded without them, and so asked anew."""
        if new := [question for question in asked if _key(question) not in known]:
            known.update(zip(map(_key, new), judge(new), strict=True))
        return [known[_key(question)] for question in asked]

    for pending, answers in waiting:
        yield pending, answers, recall


def _key(question: Question) -> tuple[str, ...]:
    said = (turn.text for turn in question.transcript)
    return question.check.id, repr(question.case), question.reply, *said
