"""A model's profile: its tokenizer and renderer, learning rate, context and prices."""

from dataclasses import dataclass
from pathlib import Path

from policylab.kit.backends.chat_template import ChatTemplate
from policylab.kit.backends.tinker.native import Inkling, NativeRenderer, family_of
from policylab.kit.core.model import Model, Renderer
from policylab.scorer import prices
from policylab.scorer.errors import InputError
from policylab.scorer.prices import Prices

LEARNING_RATE = 4e-5
CONTEXT = 32_768
LLAMA_3_TOKENIZER = "thinkingmachineslabinc/meta-llama-3-instruct-tokenizer"  # Meta's own is gated.


@dataclass(frozen=True)
class Profile(Model):
    """`prices` are what one expects to pay, and `ceiling` those that a limit is counted in.

    `gigabytes` are billed for a checkpoint, for each unit of rank.
    `stand_in` says what answers in a rehearsal.
    """

    prices: Prices
    ceiling: Prices
    gigabytes: float
    stand_in: str = ""


def profile_of(model: str, own_prices: Prices | None, own_server: bool) -> Profile:
    known = prices.DISCOUNTED.get(model)
    if not (own_prices or known or own_server):
        raise InputError(f"the price of {model} is not known. Give it with --prices.")
    expected = own_prices or known or Prices(0, 0, 0)
    ceiling = own_prices or expected.times(prices.LIST_MULTIPLE)
    # A suffix, such as :peft:262144, picks a longer context.
    plain = model if Path(model).is_dir() else model.partition(":")[0]
    gigabytes = 0 if own_server and not known else prices.gigabytes_of(plain)
    return Profile(model, _renderer(plain), LEARNING_RATE, CONTEXT, expected, ceiling, gigabytes)


def _renderer(model: str) -> Renderer:
    if family := family_of(model):
        return Inkling(model) if "inkling" in family else NativeRenderer(model)
    return ChatTemplate(LLAMA_3_TOKENIZER if model.startswith("meta-llama/Llama-3") else model)
