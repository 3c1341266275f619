"""Sequences as one row of tokens, in which a beginning that they share stands once.

A system prompt, the case of a group's replies, and the facts that a pair has in common are all
such beginnings. There is no padding either.
"""

from collections.abc import Iterator, Sequence

from policylab.kit.core.model import shared_length

Tokens = list[int]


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
