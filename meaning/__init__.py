"""The learned sentence reader. It says what each sentence of a reply does."""

from collections.abc import Sequence

from policylab.scorer.meanings import Alike, Answer, Meaning, Pair, Sought


def read(pairs: Sequence[Pair], own: Sequence[Meaning] = ()) -> list[Answer]:
    """For each (previous sentence, sentence), how likely each label is; None if not English."""
    from policylab.meaning.native import shipped

    return shipped().read(pairs, own)


def find(sought: Sequence[Sought]) -> list[list[Alike]]:
    """For each part of a rule, the acts that are most like it."""
    from policylab.meaning.native import shipped

    return shipped().find(sought)
