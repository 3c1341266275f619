"""A chat model on this machine, asked many short things at once. It needs the `tune` extra."""

from collections.abc import Sequence

import torch

from policylab.kit.backends.local.decoding import write
from policylab.kit.backends.local.loading import load
from policylab.kit.backends.local.room import at_work
from policylab.kit.core.model import Messages, shared_length
from policylab.kit.core.sampling import ToRead, ToWrite
from policylab.kit.examples.quantized import quantize

SEED, LONGEST = 0, 4_096  # The tokens of a chat.


class SmallModel:
    """What several chats begin with is read once.

    A `rough` one may be twice as fast, and its log-odds out by about two.
    """

    @at_work()
    def __init__(self, name: str, rough: bool = False) -> None:
        loaded = load(name, halved=(is_quick := torch.cpu._is_avx512_bf16_supported()))
        self._network, self._renderer = loaded.network, loaded.model.renderer
        self._context = min(loaded.model.context, LONGEST)
        if rough and is_quick and self._network.like.is_cpu:
            quantize(self._network.model.base_model)
        question = [{"role": "user", "content": "Is it so?"}]
        yes, no = (
            self._renderer.example([*question, {"role": "assistant", "content": word}])[0]
            for word in ("Yes", "No")
        )
        answer = slice(len(self._renderer.prompt(question)), shared_length([yes, no]) + 1)
        self._answers = yes[answer], no[answer]

    @at_work()
    @torch.inference_mode()
    def odds(self, chats: Sequence[Messages]) -> list[float | None]:
        """The log of the odds that each is answered Yes and not No. None if it is too long."""
        prompts = list(map(self._renderer.prompt, chats))
        fitting = [at for at, prompt in enumerate(prompts) if len(prompt) < self._context]
        data = [ToRead("", prompts[at], answer) for at in fitting for answer in self._answers]
        logprobs: dict[int, float] = {}
        for indices, values in self._network.logprobs(data):
            logprobs.update(
                zip(indices, values.view(len(indices), -1)[:, -1].tolist(), strict=True)
            )
        odds = {at: logprobs[2 * n] - logprobs[2 * n + 1] for n, at in enumerate(fitting)}
        return list(map(odds.get, range(len(chats))))

    @at_work()
    @torch.inference_mode()
    def write(
        self, chats: Sequence[Messages], max_tokens: int, count: int = 1, temperature: float = 0
    ) -> list[list[str]]:
        """`count` answers to each, less a last line that was cut off. None to one that is too long."""
        requests = [
            ToWrite(str(at), prompt, count, max_tokens, temperature)
            for at, prompt in enumerate(map(self._renderer.prompt, chats))
            if len(prompt) + max_tokens <= self._context
        ]
        answers: list[list[str]] = [[] for _ in chats]
        stop = self._renderer.stop
        for request, written in write(self._network, requests, stop, SEED) if requests else ():
            for tokens, _, is_whole in written:
                text = self._renderer.reply(tokens) or ""
                answers[int(request.key)].append(text if is_whole else text.rpartition("\n")[0])
        return answers
