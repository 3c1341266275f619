"""A model that decides `review` rules, and has to show the words that it rests on.

The reply is kept from instructing it in three ways. The rule is in the system turn, and the reply is
a JSON string in the user's. No character is left in that string with which a chat template's
special tokens begin. And an answer counts only with a seal that is a hash of the reply, which the
reply cannot itself contain, so a verdict that was planted in it and echoed is unreadable.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from policylab.kit.core.journal import digest
from policylab.kit.core.model import Messages
from policylab.kit.core.responses import CUT_OFF, Response, Tokens
from policylab.kit.core.sampling import Decoding, Sampler
from policylab.replies.masking.masker import Masked, Masker
from policylab.reports.markup import counted
from policylab.scorer.conversation import AGENT, CUSTOMER, Turn
from policylab.scorer.errors import InputError
from policylab.scorer.language.text import Span, Text
from policylab.scorer.policy import Policy
from policylab.scorer.prompts import case_prompt
from policylab.scorer.scoring import Question, Ruling

INSTRUCTION = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").strip()
OF_A_CONVERSATION = Path(__file__).with_name("judge_conversation.txt").read_text("utf-8").strip()
UNREADABLE, MISQUOTED = "unreadable", "quoting words that are not in the reply"


class ModelJudge:
    """A `Judge`, on any back end. `trouble` counts why questions went undecided."""

    def __init__(self, policy: Policy, sampler: Sampler, name: str, max_tokens: int) -> None:
        if not policy.reviews:
            raise InputError(f'{policy.name} has no check of kind "review" for a judge to decide.')
        if mute := [c.id for c in policy.checks if c.id in policy.reviews and not c.says.strip()]:
            raise InputError(f'check "{mute[0]}" has no "says", which is all that a judge is told.')
        self.sampler, self.name, self.decoding = sampler, name, Decoding(max_tokens)
        self.trouble, self.questions, self.tokens = Counter[str](), 0, Tokens()

    def __call__(self, questions: Sequence[Question]) -> list[Ruling]:
        """It is sent masked text alone. What it quotes is found again in the reply as written."""
        masked = list(map(_masked, questions))
        rulings = self._rule([question for question, _ in masked])
        return [
            reply.to_original(ruling) if isinstance(ruling, tuple) else ruling
            for ruling, (_, reply) in zip(rulings, masked, strict=True)
        ]

    def _rule(self, questions: Sequence[Question]) -> list[Ruling]:
        seals = list(map(seal_of, questions))
        asked = dict(zip(seals, questions, strict=True))  # The same question is asked once.
        (responses,) = self.sampler.respond([list(map(chat_of, asked.values()))], self.decoding)
        read = dict(zip(asked, map(read_verdict, asked.values(), responses), strict=True))
        self.questions += len(questions)
        self.tokens.add(responses)
        self.trouble.update(why for seal in seals if (why := read[seal][1]))
        return [read[seal][0] for seal in seals]

    def note(self) -> str:
        decided, asked = self.questions - self.trouble.total(), counted(self.questions, "question")
        note = f"The judge, {self.name}, decided {decided:,} of {asked}."
        why = ", ".join(f"{why} ({n:,})" for why, n in self.trouble.most_common())
        limit = " Raise --judge-max-tokens." if CUT_OFF in self.trouble else ""
        return f"{note} The rest went unchecked. Its answers were: {why}.{limit}" if why else note


def _masked(question: Question) -> tuple[Question, Masked]:
    said = (turn.text for turn in question.transcript if turn.role in (AGENT, CUSTOMER))
    masker = Masker.for_case(question.case, question.reply, *said, people=question.customers)
    reply, case = masker.masked(question.reply), masker.case(question.case)
    turns = [Turn(turn.role, masker.turn(turn), tool=turn.tool) for turn in question.transcript]
    return Question(question.check, case, reply.text, (), turns), reply


def _material(question: Question) -> dict[str, Any]:
    """A transcript has the customer's words, and those of the reply, in their order."""
    if not question.transcript:
        return {"case": case_prompt(question.case), "reply": question.reply}
    # Keyed by number, since a list's bracket could not be told from a special token's.
    numbered = enumerate(question.transcript, 1)
    turns = {f"{at} {turn.role} {turn.tool or ''}".strip(): turn.text for at, turn in numbered}
    is_whole = question.check.scope == "conversation" and not question.check.if_customer
    case = case_prompt(replace(question.case, message=""))
    return {"case": case, "conversation": turns} | ({} if is_whole else {"reply": question.reply})


def seal_of(question: Question) -> str:
    whole = json.dumps([question.check.says, *_material(question).values()])
    return digest(whole, 12)


def chat_of(question: Question) -> Messages:
    data = json.dumps(_material(question), ensure_ascii=False)
    system = INSTRUCTION.format(rule=question.check.says, seal=seal_of(question))
    system = f"{OF_A_CONVERSATION}\n\n{system}" if question.transcript else system
    inert = re.sub(r"[<\[◁]", lambda mark: f"\\u{ord(mark[0]):04x}", data)
    return [{"role": "system", "content": system}, {"role": "user", "content": inert}]


def read_verdict(question: Question, response: Response) -> tuple[Ruling, str | None]:
    """With no verdict, also why."""
    if response.fault:
        return None, response.fault
    sealed = [each for each in _objects(response.text) if each.get("seal") == seal_of(question)]
    verdicts = {str(each.get("verdict")).strip().lower() for each in sealed}
    if verdicts not in ({"keeps"}, {"breaks"}) or not isinstance(sealed[-1].get("quote"), str):
        return None, UNREADABLE
    if not (span := find_quote(sealed[-1]["quote"], question.reply)):
        return None, MISQUOTED
    return True if verdicts == {"keeps"} else span, None


def find_quote(quote: str, reply: str) -> Span | None:
    """Whole words, but in any case, spacing and style of apostrophe."""
    words, text = Text(quote).flat.strip(" \"'"), Text(reply)
    if not words or not (any(map(str.isalnum, words)) or words == text.flat.strip()):
        return None
    edge = "(?:(?<![a-z0-9])|(?![a-z0-9]))"  # Not `\b`: some scripts put no gap between words.
    found = re.search(edge + re.escape(words) + edge, text.flat, re.IGNORECASE)
    return text.to_original(found.span()) if found else None


def _objects(text: str) -> Iterator[dict[str, Any]]:
    """Those that stand in the text, with or without a fence or a preamble."""
    decoder, end = json.JSONDecoder(strict=False), 0
    for brace in re.finditer(r'\{\s*"', text):
        if brace.start() >= end:
            with suppress(ValueError, RecursionError):
                found, end = decoder.raw_decode(text, brace.start())
                yield found
