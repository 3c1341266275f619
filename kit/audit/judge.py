"""The judge behind a URL or on this machine, which `grade` shares."""

from policylab.kit.backends.endpoint import JUDGE_KEY, PARALLEL
from policylab.kit.backends.endpoint.address import address_of
from policylab.kit.backends.endpoint.sampler import Endpoint
from policylab.kit.core.sampling import Answers
from policylab.kit.examples.judge import LocalJudge
from policylab.kit.tasks.replies.judge import ModelJudge
from policylab.scorer.errors import InputError
from policylab.scorer.policy import Policy

MAX_TOKENS = 2_048  # With room for reasoning.


class EndpointJudge(ModelJudge):
    sampler: Endpoint

    def __init__(
        self,
        url: str | None,
        model: str | None,
        max_tokens: int | None,
        policy: Policy,
        answers: Answers | None = None,
        parallel: int = PARALLEL,
    ) -> None:
        if not (url and model):
            raise InputError("a judge needs both --judge-url and --judge-model.")
        endpoint = Endpoint(address_of(url, "--judge-url", JUDGE_KEY), model, answers, parallel)
        name = f"{model} at {endpoint.address.url}"
        super().__init__(policy, endpoint, name, max_tokens or MAX_TOKENS)

    def greet(self) -> None:
        """So that a wrong key, URL or model shows before any reply is paid for."""
        chat = [{"role": "user", "content": "Answer with the word OK."}]
        list(self.sampler.ask({"": chat}, self.decoding.max_tokens, 0))


def judge_at(
    url: str | None,
    model: str | None,
    max_tokens: int | None,
    policy: Policy,
    answers: Answers | None = None,
    parallel: int = PARALLEL,
) -> EndpointJudge | LocalJudge:
    if url is None and model:
        return LocalJudge(policy, model)
    return EndpointJudge(url, model, max_tokens, policy, answers, parallel)
