"""The small model's profile."""

import re
from collections.abc import Sequence

from policylab.engine.adapter import Adapter
from policylab.engine.checkpoint import Array, Base
from policylab.engine.vocabulary import END_ID, REPLY, UNKNOWN, split
from policylab.kit.backends.tinker.profile import CONTEXT, LEARNING_RATE, Profile
from policylab.kit.core.model import Messages
from policylab.scorer import prices
from policylab.scorer.cases import Case
from policylab.scorer.prices import Prices

MODEL, TITLE = "policylab/small", "REHEARSAL on the lab's small model"
LONGEST_PROMPT = 56
_MESSAGE = re.compile(r"(?ms)^message:(.*?)(?=\nkind: |\Z)")  # Before the facts, or after them.


class SmallRenderer:
    """A system prompt is counted, but goes as blanks before an end mark, and the server drops it."""

    name = "the small model's list of words"

    def __init__(self, base: Base) -> None:
        self._vocabulary, self._context = base.vocabulary, base.context
        self.stop = [END_ID]

    def prompt(self, messages: Messages) -> list[int]:
        vocabulary = self._vocabulary
        system = split(" ".join(m["content"] for m in messages if m["role"] == "system"))
        asked = next((m["content"] for m in reversed(messages) if m["role"] == "user"), "")
        message = _MESSAGE.search(asked)
        lines = _MESSAGE.sub("", asked).split("\n") if message else []
        facts = dict(line.split(": ", 1) for line in lines if ": " in line)
        case = Case(facts.pop("kind", None), facts, message[1] if message else asked)
        blanks = [vocabulary.ids[UNKNOWN]] * len(system) + ([END_ID] if system else [])
        return [*blanks, *vocabulary.prompt(case)[:-1][:LONGEST_PROMPT], vocabulary.ids[REPLY]]

    def reply(self, tokens: Sequence[int]) -> str | None:
        return self._vocabulary.decode(tokens)

    def example(self, messages: Messages) -> tuple[list[int], list[float]]:
        prompt = self.prompt([m for m in messages[:-1] if m["role"] != "system"])
        tokens = self._vocabulary.encode(messages[-1]["content"])
        known = [token for token in tokens if token < self._vocabulary.writable]
        reply = [*known[: self._context - len(prompt)], END_ID]
        return prompt + reply, [0.0] * len(prompt) + [1.0] * len(reply)


def small_profile(base: Base, own_prices: Prices | None) -> Profile:
    pretend = own_prices or prices.DISCOUNTED[prices.DEFAULT_MODEL]
    ceiling = own_prices or pretend.times(prices.LIST_MULTIPLE)
    gigabytes = prices.STATE_BYTES * sum(sum(matrix.shape) for matrix in base.matrices) / 1e9
    # The server drops system prompts and ends replies at its own context, so no limit is put here.
    return Profile(MODEL, SmallRenderer(base), 1.0, CONTEXT, pretend, ceiling, gigabytes, TITLE)


def steady_rates(base: Base, adapter: Adapter) -> Array:
    """The lab's rates need its own loop. They diverge under supervised steps and Tinker's Adam."""
    rates = adapter.zeros()
    rates.values[:], rates.bias[:] = 0.0005, 0.3
    rates.down[-1][:] = rates.up[-1][:] = 0.018
    rates.down[-1][: base.fact_channels] = 0.1
    return rates.values


def differences(base: Base) -> str:
    return f"""This is a REHEARSAL: the real SDK talks to the lab's small model on this machine. It is free.
  Tokenizer, renderer  a list of {len(base.vocabulary.tokens)} words, not a subword tokenizer and chat format
  Learning rate        1, a multiple of its own rates, not {LEARNING_RATE:g}
  Context              {base.context} tokens, not tens of thousands
  Prices               pretend, so that the ledger and --max-cost have something to count
It cannot show what a large model would do. The small model does not understand a policy in its
prompt, or grade by one, and with a policy other than Larkfield's only the plumbing is tested."""
