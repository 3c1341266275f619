"""What a small model is asked about a rule: its parts, and whether some words do one of them.

It is poor at saying whether a rule was kept, and good at saying whether a thing was done.
"""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from policylab.kit.core.model import Messages
from policylab.scorer.conversation import AGENT, CUSTOMER

PART_TOKENS = 64
_PARTS = re.compile(r"(?:Always|If (?:the )?([^:\n]+): (.+))\n(Never|Must): (\w.*)")
_CONDITION = re.compile(r"\b(if|when|whenever|who|whose|without|unless|after|once|before)\b", re.I)
_PLAIN = {"is": "seem", "has": "have", "does": "do", "goes": "go"}
# Only a clock or a record could show these, though the model often takes them for acts.
_UNSEEN = re.compile(
    r"\b(within \S+ (\w+ )?(second|minute|hour|day)s?|(in)?(correct|accurate)(ly)?|match(es)?"
    r"|up.to.date|(log|tag|record)s? (the|each|every|all|it))\b",
    re.I,
)
_NEGATION = re.compile(r"(does not|doesn['’]t|do not|don['’]t|never|not|avoids?|refrains?)\b", re.I)


class Asked(Protocol):
    def odds(self, chats: Sequence[Messages]) -> list[float | None]:
        """The log of the odds that each is answered Yes and not No. None if it is too long."""

    def write(
        self, chats: Sequence[Messages], max_tokens: int, count: int = 1, temperature: float = 0
    ) -> list[list[str]]:
        """`count` answers to each, less a last line that was cut off. No answer if it is too long."""


class Deed(NamedTuple):
    """`means` follows "the agent" or "the customer"."""

    speaker: str
    means: str

    def asked_of(self, words: str, message: str = "") -> Messages:
        """Whether the speaker's `words` do it, after the customer's `message`.

        With the question first, or without its last words, the model says No to most breaches.
        """
        verb, gap, rest = inert(self.means).partition(" ")
        verb = _PLAIN.get(verb) or re.sub(
            r"(?:(?<=ss|sh|ch)e)?(?<!s)s$", "", re.sub("ies$", "y", verb)
        )
        before = f"Customer: {inert(message)}\n" if message.strip() else ""
        question = f"Does the {self.speaker} {verb}{gap}{rest}, outright or by implication?"
        return chat("odds", f"{before}{self.speaker.title()}: {inert(words)}\n\n{question}")


class Parts(NamedTuple):
    check: str
    act: Deed
    trigger: Deed | None = None


def parts_of(rules: Sequence[str], model: Asked) -> list[Parts | None]:
    """None for a rule that no act in a reply settles, or that the model made no sense of."""
    answers = model.write([chat("parts", inert(rule)) for rule in rules], PART_TOKENS)
    return [_parts(rule, "".join(each)) for rule, each in zip(rules, answers, strict=True)]


def chat(task: str, question: str, more: Sequence[tuple[str, str]] = ()) -> Messages:
    """`more` worked examples follow the task's own."""
    prompt = _prompts()[task]
    turns = [("system", prompt["system"])]
    for asked, answered in (*prompt.get("shots", ()), *more):
        turns += [("user", asked), ("assistant", answered)]
    return [{"role": role, "content": content} for role, content in [*turns, ("user", question)]]


def inert(text: str) -> str:
    """On one line, and with no character that a chat template's special tokens begin with."""
    return " ".join(re.sub(r"[<\[◁]", "(", text.encode(errors="replace").decode()).split())


@cache
def _prompts() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("prompts.toml").read_text(encoding="utf-8"))


def _parts(rule: str, answer: str) -> Parts | None:
    if not (found := _PARTS.fullmatch(answer.strip())):
        return None
    who, trigger, mood, act = found.groups()
    has_lost_its_condition = mood == "Must" and not trigger and _CONDITION.search(rule)
    if has_lost_its_condition or _NEGATION.match(act) or _UNSEEN.search(act):
        return None
    speaker = AGENT if who in ("agent", "you") else CUSTOMER
    return Parts(
        "forbid" if mood == "Never" else "require",
        Deed(AGENT, _in_the_third_person(act)),
        Deed(speaker, trigger.strip(" .")) if trigger else None,
    )


def _in_the_third_person(act: str) -> str:
    """The model often copies the rule's own "offer" for "offers"."""
    verb, gap, rest = act.strip(" .").partition(" ")
    if re.search(r"(ss|sh|ch|x|o)$", verb):
        verb += "es"
    elif not re.search(r"(s|[^p]ly|,)$", verb):
        verb = re.sub(r"(?<=[^aeiou])y$", "ie", verb) + "s"
    return verb + gap + rest
