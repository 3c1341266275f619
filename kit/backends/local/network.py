"""A causal model of Transformers, asked for the log-probabilities of tokens.

Shapes: T nodes of a tree, R nodes whose next token is asked for, W words of the vocabulary.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from policylab.kit.backends.local import attention
from policylab.kit.backends.local.attention import Tree, in_trees
from policylab.kit.backends.local.room import Room
from policylab.kit.core.datums import Datum
from policylab.kit.core.sampling import ToRead


class Network:
    """It `branches` if its tokens meet in plain attention alone, so that it can read a tree.

    One with a sliding window, a convolution or a recurrence reads a sequence at a time.
    """

    def __init__(self, model: Any) -> None:
        self.model = model.eval().requires_grad_(False)
        self.like: Tensor = model.get_input_embeddings().weight  # For its device and its type.
        self.room = Room(model.config, self.like.device, self.like.dtype)
        self.branches = self._can_branch()

    def logits(
        self,
        tokens: Sequence[Sequence[int]],
        positions: Sequence[Sequence[int]],
        layout: attention.Layout,
        nodes: Sequence[int],
    ) -> Tensor:
        """Of `nodes` in each row. The output layer is a fifth of a small model, so it sees no more."""
        logits: Tensor = self.model(
            input_ids=self.tensor(tokens),
            position_ids=self.tensor(positions),
            logits_to_keep=self.tensor(nodes),
            use_cache=False,
            layout=layout,
        ).logits
        return logits.flatten(0, 1).float()

    def logprobs(self, data: Sequence[Datum | ToRead]) -> Iterator[tuple[list[int], Tensor]]:
        """A pass at a time: the indices of its data, and all their tokens' values, end to end."""
        read = [each.prompt + each.tokens[:-1] for each in data]
        for indices in in_trees(read, self.room.nodes if self.branches else -1):
            tree = Tree([read[index] for index in indices])
            if torch.is_grad_enabled():
                self.room.require_to_train(len(tree.tokens))
            paths = zip(indices, tree.paths, strict=True)
            asked = [node for index, path in paths for node in path[len(data[index].prompt) - 1 :]]
            rows = {node: row for row, node in enumerate(dict.fromkeys(asked))}
            logprobs_RW = self._of_tree(tree, list(rows)).log_softmax(-1)
            targets = [token for index in indices for token in data[index].tokens]
            yield indices, logprobs_RW[[rows[node] for node in asked], targets]

    def tensor(self, values: Sequence[Any]) -> Tensor:
        return torch.tensor(values, device=self.like.device)

    def _of_tree(self, tree: Tree, nodes: list[int]) -> Tensor:
        return self._branch(tree, nodes) if self.branches else self._of_sequence(tree.tokens)[nodes]

    def _branch(self, tree: Tree, nodes: list[int]) -> Tensor:
        layout = attention.Branches(tree, self.like)
        return self.logits([tree.tokens], [tree.positions], layout, nodes)

    def _of_sequence(self, tokens: list[int]) -> Tensor:
        logits: Tensor = self.model(input_ids=self.tensor([tokens]), use_cache=False).logits
        return logits[0].float()

    def _can_branch(self) -> bool:
        """Many configurations say that a model cannot, and for the rest a trial does."""
        kinds = getattr(self.model.config.get_text_config(), "layer_types", None) or ()
        if set(kinds) - {"full_attention"}:
            return False
        own, sequence = self.model.config._attn_implementation, [5, 6, 9, 10]
        expected, rounding = self._of_sequence(sequence), 4 * torch.finfo(self.like.dtype).eps
        with suppress(NotImplementedError, TypeError, ValueError, RuntimeError):
            self.model.set_attn_implementation(attention.NAME)
            found, leaks = self._try_branch(sequence)
            if not leaks and (found - expected).norm() < max(1e-4, rounding) * expected.norm():
                return True
        self.model.set_attn_implementation(own)
        return False

    @torch.enable_grad()
    def _try_branch(self, sequence: list[int]) -> tuple[Tensor, bool]:
        """Its logits as a branch, and whether they depend on another branch.

        Rounding can hide a small leak in the logits. Their gradient is exactly zero only with none.
        """
        tree = Tree([[*sequence[:2], 7, 8, 3, 4], sequence])
        nudge_TD = self.like.new_zeros(len(tree.tokens), self.like.shape[1]).requires_grad_()
        with self.model.get_input_embeddings().register_forward_hook(lambda *io: io[-1] + nudge_TD):
            found = self._branch(tree, tree.paths[1])
        (gradient_TD,) = torch.autograd.grad(found.norm(), nudge_TD)
        return found.detach(), bool(gradient_TD[tree.paths[0][2:]].any())
