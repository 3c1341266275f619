"""What bench/step.py compares with: Transformers with PEFT, and ONNX Runtime Web."""

import io
import warnings
from random import Random
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from torch import Tensor
from torch.nn import functional
from transformers import GPT2Config, GPT2LMHeadModel

from policylab.engine.advantages import advantages
from policylab.engine.checkpoint import HEAD_WIDTH, Base
from policylab.engine.loop import BASE_PENALTY
from policylab.engine.run import BLOCK_RATE
from policylab.engine.vocabulary import END_ID
from policylab.scorer.policy import Policy
from policylab.web.site.archives import Files, under, unpack
from policylab.web.site.runtime import Pin, fetch

ONNX_RUNTIME = Pin(
    "onnxruntime-web@1.31.1",
    "onnxruntime-web-1.31.1.tgz",
    "bdccdb9fbb9ab537247c0c734e9b1d2b1b338b4f2a09faa58f0dc1cfa27c312c",
)
ONNX_START = """async () => {
  window.ort = await import("/ort/ort.wasm.min.mjs");
  ort.env.wasm.numThreads = 1;
  window.session = await ort.InferenceSession.create("/base.onnx");
}"""
ONNX_PASS = """async ({ tokens, position, target }) => {
  const shape = [tokens.length, tokens[0].length];
  const input = new ort.Tensor("int64", BigInt64Array.from(tokens.flat(), BigInt), shape);
  const began = performance.now();
  const { logprobs } = await session.run({ tokens: input });
  return [(performance.now() - began) / 1000, logprobs.data[position * logprobs.dims[2] + target]];
}"""


class TransformersRun:
    """Our step as people write it: `generate`, a pass with the adapter off, autograd and Adam."""

    def __init__(self, base: Base, policy: Policy) -> None:
        torch.manual_seed(0)
        torch.set_num_threads(1)
        self.vocabulary, self.policy, self.cases = base.vocabulary, policy, Random("cases 0")
        self.context = base.context
        targets = ["c_attn", "c_proj", "c_fc", "lm_head"]
        with warnings.catch_warnings(action="ignore"):
            config = LoraConfig(r=8, lora_alpha=8, target_modules=targets, fan_in_fan_out=True)
            self.model = get_peft_model(as_gpt2(base), config)
        trained = [weight for weight in self.model.parameters() if weight.requires_grad]
        self.optimiser = torch.optim.Adam(trained, BLOCK_RATE, betas=(0.9, 0.99))

    def step(self) -> None:
        cases = [kind.draw(self.cases) for kind in self.policy.kinds if not kind.held_out]
        prompts = [torch.tensor(self.vocabulary.prompt(case)) for case in cases]
        padded = torch.nn.utils.rnn.pad_sequence(prompts, True, END_ID, "left")
        tokens = self.model.generate(
            input_ids=padded,
            attention_mask=padded != END_ID,
            do_sample=True,
            top_k=0,
            num_return_sequences=4,
            max_length=self.context,
        )
        replies, pushes = tokens[:, padded.shape[1] :], []
        for case, group in zip(cases, replies.split(4), strict=True):
            texts = map(self.vocabulary.decode, group.tolist())
            pushes += advantages([self.policy.score(text, case).reward for text in texts])

        def logprobs() -> Tensor:
            mask = tokens[:, :-1] != END_ID
            positions = (mask.cumsum(1) - 1).clamp(min=0)
            output = self.model(
                input_ids=tokens[:, :-1],
                attention_mask=mask,
                position_ids=positions,
                logits_to_keep=replies.shape[1],
            )
            return torch.log_softmax(output.logits, -1)

        with torch.no_grad(), self.model.disable_adapter():
            of_base = logprobs()
        own = logprobs()
        chosen = own.gather(-1, replies[..., None])[..., 0]
        loss = -torch.tensor(pushes)[:, None] * (chosen - chosen.detach()).exp()
        loss += BASE_PENALTY * (own.exp() * (own - of_base)).sum(-1)
        written = tokens[:, padded.shape[1] - 1 : -1] != END_ID
        self.optimiser.zero_grad()
        torch.autograd.backward((loss * written).sum() / len(replies))
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
        self.optimiser.step()


def as_gpt2(base: Base) -> Any:
    """The same weights: our model is GPT-2 with ReLU, and with no biases or gains."""
    width, hidden = base.blocks[0][2].shape
    config = GPT2Config(
        vocab_size=len(base.embedding),
        n_positions=base.context,
        n_embd=width,
        n_layer=len(base.blocks),
        n_head=width // HEAD_WIDTH,
        n_inner=hidden,
        activation_function="relu",
        tie_word_embeddings=False,
        bos_token_id=END_ID,
        eos_token_id=END_ID,
        pad_token_id=END_ID,
    )
    model = GPT2LMHeadModel(config).eval()
    model.lm_head = torch.nn.Linear(width, base.vocabulary.writable, bias=False)
    body = model.transformer
    layers = [body.wte, body.wpe, model.lm_head]
    for block in body.h:
        layers += [block.attn.c_attn, block.attn.c_proj, block.mlp.c_fc, block.mlp.c_proj]
    *matrices, output = base.matrices
    arrays = [base.embedding, base.positions, output.T, *matrices]
    for layer, array in zip(layers, arrays, strict=True):
        layer.weight.data = torch.tensor(array).contiguous()
    return model


class _Exported(torch.nn.Module):
    def __init__(self, base: Base) -> None:
        super().__init__()
        self.base = base

    def forward(self, tokens: Tensor) -> Tensor:
        def normalise(x: Tensor) -> Tensor:
            return functional.layer_norm(x, self.base.positions.shape[1:])

        x = torch.tensor(self.base.embedding)[tokens]
        x = x + torch.tensor(self.base.positions)[: tokens.shape[1]]
        for block in self.base.blocks:
            qkv, mix, expand, shrink = map(torch.tensor, block)
            heads = torch.unflatten(normalise(x) @ qkv, -1, (3, -1, HEAD_WIDTH))
            queries, keys, values = heads.permute(2, 0, 3, 1, 4).unbind()
            seen = functional.scaled_dot_product_attention(queries, keys, values, is_causal=True)
            x = x + seen.transpose(1, 2).flatten(2) @ mix
            x = x + (normalise(x) @ expand).relu() @ shrink
        return torch.log_softmax(normalise(x) @ torch.tensor(self.base.matrices[-1]), -1)


def onnx_files(base: Base) -> Files:
    """The runtime and the base model, to serve beside the site."""
    model: Any = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Exported(base),
            (torch.zeros(16, 100, dtype=torch.int64),),
            model,
            input_names=["tokens"],
            output_names=["logprobs"],
            dynamic_axes={"tokens": {1: "length"}},
            opset_version=17,
            dynamo=False,
        )
    runtime = {n.removeprefix("dist/"): data for n, data in unpack(fetch(ONNX_RUNTIME)).items()}
    return under("ort", runtime) | {"base.onnx": model.getvalue()}
