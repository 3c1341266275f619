"""A second back end for the loop's tests: the lab's small model, with no server and no money."""

import secrets
from random import Random

import numpy as np

from policylab.engine import client
from policylab.engine.adam import AdamParams
from policylab.engine.adapter import new_adapter
from policylab.engine.vocabulary import END_ID
from policylab.kit.backends.tinker.rehearsal.small import SmallRenderer, steady_rates
from policylab.kit.core.model import Model
from policylab.kit.core.sampling import TokenSampler


def without_system(prompt):
    return prompt[prompt.index(END_ID) + 1 :] if END_ID in prompt else prompt


class InProcess:
    title, place = "the small model, in this process", "here"

    def __init__(self, base, stage):
        self.model = Model("small", SmallRenderer(base), 1.0, 1_000)
        self.workspace, self.stage = client.Workspace(base), stage

    def sampler(self, purpose, weights=None, model=None):
        adapter = self.learner(1, weights, False).client.adapter
        return Sampler(f"{purpose} {weights}", self, adapter)

    def learner(self, rank, state, with_optimiser):
        return Learner(self, rank, state, with_optimiser)

    def discard(self, states):
        for state in states:
            (self.stage.run / state).unlink(missing_ok=True)

    def close(self):
        pass


class Sampler(TokenSampler):
    def __init__(self, label, backend, adapter):
        super().__init__(label, backend.model, backend.stage.answers)
        self.client = client.SamplingClient(backend.workspace, adapter)

    def write(self, requests):
        for each in requests:
            how = each.count, Random(str(each.prompt)), each.temperature, each.max_tokens
            (group,) = self.client.sample([without_system(each.prompt)], *how)
            yield each, [(s.tokens, s.logprobs.tolist(), s.tokens[-1] == END_ID) for s in group]

    def read(self, requests):
        pairs = [(without_system(each.prompt), each.tokens) for each in requests]
        for each, logprobs in zip(requests, self.client.compute_logprobs(pairs), strict=True):
            yield each, logprobs.tolist()


class Learner:
    def __init__(self, backend, rank, state, with_optimiser):
        self.backend, base = backend, backend.workspace.base
        saved = state and dict(np.load(backend.stage.run / state))
        adapter = new_adapter(base, int(saved["rank"]) if saved else rank, Random(0))
        self.client = client.TrainingClient(backend.workspace, adapter, steady_rates(base, adapter))
        if saved:
            adapter.values[:] = saved["values"]
        if with_optimiser:
            adam = self.client.adam
            adam.mean, adam.square, adam.steps = saved["mean"], saved["square"], int(saved["steps"])

    def sampler(self, label):
        return Sampler(label, self.backend, self.client.adapter)

    def update(self, data, learning_rate, step):
        own = [
            client.Datum(
                without_system(each.prompt),
                client.Sample(each.tokens, np.float32(each.logprobs or each.weights)),
                np.float32(each.weights),
            )
            for each in data
        ]
        loss = "cross_entropy" if data[0].logprobs is None else "importance_sampling"
        found = zip(self.client.forward_backward(own, loss), own, strict=True)
        self.client.optim_step(AdamParams(learning_rate=learning_rate))
        return -sum(float((each.logprobs * datum.weights).sum()) for each, datum in found)

    def save(self, step):
        name, adam, adapter = f"{secrets.token_hex(4)}.npz", self.client.adam, self.client.adapter
        optimiser = {"mean": adam.mean, "square": adam.square, "steps": adam.steps}
        np.savez(
            self.backend.stage.run / name, rank=adapter.rank, values=adapter.values, **optimiser
        )
        return name

    def finish(self):
        return (self.save(0),) * 2
