"""A policy in use: it scores replies, draws cases and writes prompts. This is the library's `Policy`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from policylab.scorer.cases import Case, draw_cases
from policylab.scorer.conversation import AGENT, CALL, CUSTOMER, Conversation, Turn
from policylab.scorer.errors import InputError
from policylab.scorer.guard import Permission, permission
from policylab.scorer.meanings import Reader, installed_reader
from policylab.scorer.prompts import case_prompt, system_prompt
from policylab.scorer.reasoning import without_reasoning
from policylab.scorer.rules import Rules
from policylab.scorer.score import Score
from policylab.scorer.scorecard import Scorecard
from policylab.scorer.scoring import Judge, Scoring

CaseLike = Case | Mapping[str, Any] | None
Reply = str | Mapping[str, Any] | Sequence[Mapping[str, Any]]

Messages = Sequence[Any] | Conversation

# What the reader is given at a time, which bounds the memory used.
REPLIES_AT_ONCE, CONVERSATIONS_AT_ONCE = 256, 32


class Policy(Rules):
    def score(self, reply: Reply, case: CaseLike = None) -> Score:
        """Grade one reply: a text, or chat messages that end with the assistant's.

        A model's reasoning is left out. `case` is a mapping: `kind` and the facts, flat or under
        `facts`.
        """
        return Scoring(self, [(self._ending_in(reply), self._case(case))]).finish()[0]

    def score_many(
        self,
        replies: Iterable[Reply],
        cases: Iterable[CaseLike] | None = None,
        *,
        read: Reader = installed_reader,
        judge: Judge | None = None,
    ) -> list[Score]:
        """What `score` gives for each reply with its case. It is faster for a policy of meanings."""
        every = self._alone(replies, cases)
        starts = range(0, len(every), REPLIES_AT_ONCE)
        batches = (Scoring(self, every[start : start + REPLIES_AT_ONCE]) for start in starts)
        return [score for batch in batches for score in batch.finish(read, judge)]

    def score_conversation(self, messages: Messages, case: CaseLike = None) -> Scorecard:
        """Grade a whole conversation: chat messages, with any tool calls and their results."""
        return self.score_conversations([messages], [case])[0]

    def score_conversations(
        self,
        conversations: Iterable[Messages],
        cases: Iterable[CaseLike] | None = None,
        *,
        read: Reader = installed_reader,
        judge: Judge | None = None,
        with_replies: bool = False,
    ) -> list[Scorecard]:
        """`with_replies` scores each reply even if no rule is about single replies."""
        every, cards = self._with_cases(conversations, cases, _whole), []
        for start in range(0, len(every), CONVERSATIONS_AT_ONCE):
            scoring = Scoring(self, every[start : start + CONVERSATIONS_AT_ONCE], not with_replies)
            answers = read(scoring.pairs, self.to_fit) if scoring.pairs else ()
            cards += scoring.scorecards(answers, judge)
        return cards

    def allows(
        self,
        messages: Messages,
        tool: str,
        arguments: str | Mapping[str, Any] = "{}",
        case: CaseLike = None,
    ) -> Permission:
        """Whether the rules allow this call after these messages, which may already end with it."""
        (call,) = _whole([{"type": "tool_use", "name": tool, "input": arguments}]).turns
        call.source = "the call"
        return permission(self, _whole(messages), call, self._case(case), installed_reader)

    def begin(self, replies: Iterable[Reply], cases: Iterable[CaseLike] | None = None) -> Scoring:
        """The first phase of scoring, for a caller that brings its own reader or judge."""
        return Scoring(self, self._alone(replies, cases))

    def cases(self, count: int, seed: int = 0) -> list[dict[str, Any]]:
        """Fresh cases of the kinds that are not held out, as `score` and `messages` take them."""
        if not (kinds := [kind for kind in self.kinds if not kind.held_out]):
            raise InputError(f"{self.name} has no [[case]] to draw from.")
        return [case.as_mapping() for case in draw_cases(kinds, count, Random(f"cases {seed}"))]

    def messages(self, case: CaseLike, with_policy: bool = False) -> list[dict[str, str]]:
        """The chat messages that `policylab tune` trains on. Only `with_policy` adds any rule.

        The facts are in the policy's order, however they were given. They follow the message,
        which makes a decision quicker to learn, and lets a pair of cases share nearly all its tokens.
        """
        read = self._case(case)
        own = [name for kind in self.kinds if kind.name == read.kind for name in kind.facts]
        order = [*own, *self.facts.types, *read.facts]
        facts = {name: read.facts[name] for name in order if name in read.facts}
        return [
            {"role": "system", "content": system_prompt(self, with_policy)},
            {"role": "user", "content": case_prompt(replace(read, facts=facts), True)},
        ]

    def _case(self, case: CaseLike) -> Case:
        if isinstance(case, Case):
            return case
        read = self.facts.read_case(case or {})
        self.facts.warn_of_near_misses(case or {})
        return read

    def _alone(
        self, replies: Iterable[Reply], cases: Iterable[CaseLike] | None
    ) -> list[tuple[Conversation, Case]]:
        return self._with_cases(replies, cases, self._ending_in)

    def _ending_in(self, reply: Reply) -> Conversation:
        """A rule about the conversation sees what the agent said and did before this reply too."""
        alone = _conversation_of(reply)
        if not self.conversation_checks or isinstance(reply, str | Mapping):
            return alone
        whole, before = _whole(reply), len(_whole(reply[:-1]).turns)
        calls = [
            replace(turn, continues=True) for turn in whole.turns[before:] if turn.role == CALL
        ]
        return replace(whole, turns=[*whole.turns[:before], alone.turns[-1], *calls], start=before)

    def _with_cases(
        self,
        replies: Iterable[Any],
        cases: Iterable[CaseLike] | None,
        read: Callable[[Any], Conversation],
    ) -> list[tuple[Conversation, Case]]:
        if isinstance(replies, str | Mapping) or isinstance(cases, str | Mapping | Case):
            raise InputError("give a list of replies, and a list with one case for each.")
        every = list(map(read, replies))
        given = [None] * len(every) if cases is None else list(cases)
        if len(given) != len(every):
            raise InputError(f"there are {len(every):,} replies, but {len(given):,} cases.")
        return list(zip(every, map(self._case, given), strict=True))


def _whole(messages: Messages) -> Conversation:
    from policylab.scorer.messages import conversation_of  # A lab's page need not wait for it.

    return messages if isinstance(messages, Conversation) else conversation_of(messages)


def _conversation_of(reply: object) -> Conversation:
    """What the customer wrote, and the one reply that is graded."""
    match reply:
        case str():
            return Conversation([Turn(AGENT, without_reasoning(reply))])
        case {"role": "assistant"}:
            return _conversation_of([reply])
        case [*earlier, Mapping() as last] if last.get("role") == "assistant":
            asked = (m for m in earlier if isinstance(m, Mapping) and m.get("role") == "user")
            said = Turn(AGENT, without_reasoning(_text_of(last)))
            return Conversation([*(Turn(CUSTOMER, _text_of(each)) for each in asked), said])
    raise _no_reply()


def _text_of(message: Mapping[Any, Any]) -> str:
    match message:
        case {"content": str(text)}:
            return text
        case {"content": [*parts]} if all(isinstance(part, dict) for part in parts):
            return "".join(str(p.get("text", "")) for p in parts if p.get("type") == "text")
        case {"content": None} | {"tool_calls": _} | {"reasoning_content": _}:
            return ""
    raise _no_reply()


def _no_reply() -> InputError:
    return InputError(
        'a reply is a text, or chat messages that end with {"role": "assistant", "content": "..."}.'
    )
