"""A model's profile: its tokenizer and renderer, learning rate, context and prices."""

from dataclasses import dataclass

from policylab.kit.backends.chat_template import ChatTemplate
from policylab.kit.backends.tinker.inkling import Inkling, is_inkling
from policylab.kit.core.model import Model
from policylab.scorer import prices
from policylab.scorer.errors import InputError
from policylab.scorer.prices import Prices

LEARNING_RATE = 4e-5
CONTEXT = 32_768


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
    family = model.partition(":")[0]  # A suffix, such as :peft:262144, picks a longer context.
    gigabytes = 0 if own_server and not known else prices.gigabytes_of(family)
    renderer = Inkling(family) if is_inkling(family) else ChatTemplate(model)
    return Profile(model, renderer, LEARNING_RATE, CONTEXT, expected, ceiling, gigabytes)
