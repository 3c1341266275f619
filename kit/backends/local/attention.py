"""Attention over a tree of tokens, and over a batch of replies that are being written.

A tree is sequences as one row of tokens, with no padding, in which a beginning that they share stands
once: a system prompt, the case of a group's replies, or the facts that a pair has in common.
Transformers calls `attend` in each layer, and hands on the `layout` that the model was called with.

Shapes: T nodes, N blocks, Q queries and K keys of a block, B rows, S shared tokens, L a row's
own tokens, H heads, V heads of keys and values, G queries to each of those, D a head's width.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AttentionInterface

from policylab.kit.core.model import shared_length

Tokens = list[int]
NAME = "policylab"
_VARIANTS = ("sliding_window", "softcap", "s_aux", "position_bias")


class Tree:
    """The nodes are in depth-first order, so node j is above node i if j <= i < ends[j].

    `paths` has the nodes of each sequence, in the order in which the sequences were given.
    """

    def __init__(self, sequences: Sequence[Tokens]) -> None:
        self.tokens: list[int] = []
        self.positions: list[int] = []
        self.ends: list[int] = []
        self.paths: list[list[int]] = [[] for _ in sequences]
        path: list[int] = []
        for index, shared in _in_order(sequences):
            first, own = len(self.tokens), sequences[index][shared:]
            self.tokens += own
            self.positions += range(shared, shared + len(own))
            self.ends += [0] * len(own)
            self.paths[index] = path = [*path[:shared], *range(first, len(self.tokens))]
            for node in path:
                self.ends[node] = len(self.tokens)


def in_trees(sequences: Sequence[Tokens], most_nodes: int) -> list[list[int]]:
    """The indices of each tree's sequences. One that is too long is a tree by itself."""
    trees: list[list[int]] = []
    nodes = 0
    for index, shared in _in_order(sequences):
        nodes += len(sequences[index]) - shared
        if nodes > most_nodes or not trees:
            trees.append([])
            nodes = len(sequences[index])
        trees[-1].append(index)
    return trees


def _in_order(sequences: Sequence[Tokens]) -> Iterator[tuple[int, int]]:
    """Each index, and how much its sequence shares with the one before."""
    before: Tokens = []
    for index in sorted(range(len(sequences)), key=sequences.__getitem__):
        yield index, shared_length([before, sequences[index]])
        before = sequences[index]


class Branches:
    """Each node sees those above it. A block of nodes is given only the keys that it can see."""

    def __init__(self, tree: Tree, like: Tensor) -> None:
        count, ends_T = len(tree.tokens), torch.tensor(tree.ends)
        blocks = -(-count // max(32, max(tree.positions) // 3))
        size = -(-count // blocks)
        queries_NQ = torch.arange(blocks * size).view(blocks, size).clamp(max=count - 1)
        seen_NT = (torch.arange(count) <= queries_NQ[:, -1:]) & (ends_T > queries_NQ[:, :1])
        keys_NK = (~seen_NT).argsort(stable=True)[:, : int(seen_NT.sum(1).max())]
        query, key = queries_NQ[:, None, :, None], keys_NK[:, None, None, :]
        self._mask_N1QK = _additive((key <= query) & (query < ends_T[key]), like)
        self._keys = keys_NK.flatten().to(like.device)

    def attend(self, layer: nn.Module, q: Tensor, k: Tensor, v: Tensor, scale: float) -> Tensor:
        blocks, _, size, _ = self._mask_N1QK.shape
        count = q.shape[2]
        q_THD, k_TVD, v_TVD = (each.squeeze(0).transpose(0, 1) for each in (q, k, v))
        q_THD = functional.pad(q_THD, (0, 0, 0, 0, 0, blocks * size - count))
        flat = q_THD, k_TVD.index_select(0, self._keys), v_TVD.index_select(0, self._keys)
        q, k, v = (each.view(blocks, -1, *each.shape[1:]).transpose(1, 2) for each in flat)
        out_NHQD = functional.scaled_dot_product_attention(
            q, k, v, self._mask_N1QK, scale=scale, enable_gqa=True
        )
        return out_NHQD.transpose(1, 2).flatten(0, 1)[None, :count]


class Replies:
    """The keys and values of a batch. Those that all its prompts share are kept, and read, once.

    The first call to the model reads the tree of prompts, each of which is then a row. Each later
    one adds a token to every row. There may come to be `rows` of them, and `room` more tokens.
    """

    def __init__(self, tree: Tree, rows: int, room: int, like: Tensor) -> None:
        paths = tree.paths
        shared = shared_length(paths)
        self._length = max(map(len, paths)) - shared
        # Prompts end in one column, so that each new token has one column too.
        own = [[-1] * (self._length + shared - len(path)) + path[shared:] for path in paths]
        own_BL = torch.tensor(own, dtype=torch.long, device=like.device)
        padding = 0, room, 0, rows - len(paths)
        self._mask_BL = functional.pad(_additive(own_BL >= 0, like), padding)
        self._prompts = Branches(tree, like), paths[0][:shared], own_BL
        self._shared_VSD: dict[nn.Module, list[Tensor]] = {}
        self._own_BVLD: dict[nn.Module, list[Tensor]] = {}

    def advance(self, parents: Sequence[int]) -> None:
        """Make room for a token. Row i goes on from what row `parents[i]` has."""
        if moved := [(row, old) for row, old in enumerate(parents) if row != old]:
            rows, olds = torch.tensor(moved, device=self._mask_BL.device).T
            self._mask_BL[rows] = self._mask_BL[olds]
            for kept in self._own_BVLD.values():
                for each in kept:
                    each[rows, :, : self._length] = each[olds, :, : self._length]
        self._length += 1

    def attend(self, layer: nn.Module, q: Tensor, k: Tensor, v: Tensor, scale: float) -> Tensor:
        if layer not in self._own_BVLD:
            return self._read_prompts(layer, q, k, v, scale)
        rows, (shared_k, shared_v) = len(q), self._shared_VSD[layer]
        own_k, own_v = (each[:rows, :, : self._length] for each in self._own_BVLD[layer])
        own_k[:, :, -1:], own_v[:, :, -1:] = k, v
        q_BVGD = (q * scale).reshape(rows, k.shape[1], -1, q.shape[-1])
        on_shared = torch.einsum("bvgd,vsd->bvgs", q_BVGD, shared_k)
        on_own = q_BVGD @ own_k.mT + self._mask_BL[:rows, None, None, : self._length]
        weights = torch.cat([on_shared, on_own], -1).softmax(-1)
        on_shared, on_own = weights[..., : -self._length], weights[..., -self._length :]
        out_BVGD = on_own @ own_v + torch.einsum("bvgs,vsd->bvgd", on_shared, shared_v)
        return out_BVGD.reshape(rows, 1, q.shape[1], -1)

    def _read_prompts(
        self, layer: nn.Module, q: Tensor, k: Tensor, v: Tensor, scale: float
    ) -> Tensor:
        branches, shared, own_BL = self._prompts
        rows, columns = self._mask_BL.shape
        self._shared_VSD[layer], self._own_BVLD[layer] = [], []
        for each_VTD in (k[0], v[0]):
            own = each_VTD.new_empty(rows, len(each_VTD), columns, each_VTD.shape[-1])
            own[: len(own_BL), :, : self._length] = each_VTD[:, own_BL].transpose(0, 1)
            self._shared_VSD[layer].append(each_VTD[:, shared])
            self._own_BVLD[layer].append(own)
        return branches.attend(layer, q, k, v, scale)


Layout = Branches | Replies


def attend(
    layer: nn.Module, q: Tensor, k: Tensor, v: Tensor, _: None, *, layout: Layout, **how: Any
) -> tuple[Tensor, None]:
    if any(how.get(variant) is not None for variant in _VARIANTS):
        raise NotImplementedError
    return layout.attend(layer, q, k, v, how.get("scaling") or q.shape[-1] ** -0.5), None


AttentionInterface.register(NAME, attend)


def _additive(sees: Tensor, like: Tensor) -> Tensor:
    return torch.where(sees, 0.0, -torch.inf).to(like)
