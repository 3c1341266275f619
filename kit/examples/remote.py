"""Asking a model behind a URL for each rule's check. Only the rules' words are sent, and any tools."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from policylab.kit.backends.endpoint import KEY
from policylab.kit.backends.endpoint.address import address_of
from policylab.kit.backends.endpoint.sampler import Endpoint
from policylab.kit.core.responses import CUT_OFF, Response
from policylab.kit.core.sampling import Answers, Decoding
from policylab.replies.drafting.proposals import Proposal, Wanted, prompt_for, read_answer
from policylab.scorer.errors import InputError
from policylab.scorer.file.tools import Tool

TEMPERATURE = 0.7  # At 0, a long list of sentences repeats itself.


def ask_endpoint(
    wanted: Sequence[Wanted],
    url: str,
    model: str,
    max_tokens: int,
    journal: Path,
    tools: Sequence[Tool] = (),
) -> dict[Wanted, Proposal | str]:
    """A proposal for each rule, or why there is none. An answer in `journal` is not paid for twice."""
    found: dict[Wanted, Proposal | str] = {}
    with closing(Endpoint(address_of(url, "--url", KEY), model, Answers(journal))) as endpoint:
        for attempt in ("first", "second"):
            left = [rule for rule in wanted if not isinstance(found.get(rule), Proposal)]
            chats = [[{"role": "user", "content": prompt_for([rule], tools)}] for rule in left]
            (responses,) = endpoint.respond([chats], Decoding(max_tokens, TEMPERATURE, attempt))
            found.update(zip(left, map(_read, left, responses), strict=True))
    return found


def _read(rule: Wanted, response: Response) -> Proposal | str:
    try:
        return read_answer(response.text, [rule], "the model's answer")[rule]
    except InputError as error:
        if response.fault == CUT_OFF:
            return "the model's answer was cut off. Raise --max-tokens."
        if response.fault:
            return f"no answer came ({response.fault}). {response.text[:300]}".strip()
        return str(error).removesuffix(" Give all of the assistant's answer, as it was written.")
