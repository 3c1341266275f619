"""A lab as one file: a project that also holds its base model, and how that was made."""

from dataclasses import dataclass

import numpy as np

from policylab.engine.checkpoint import Base, read_base
from policylab.experiment import project
from policylab.scorer.errors import InputError, refuse_newer
from policylab.scorer.file.loading import parse_policy
from policylab.web.worker.core.records import from_json, to_json
from policylab.web.worker.lesson.model import lab
from policylab.web.worker.own_lab.making import Origin

FORMAT = 1


@dataclass(frozen=True)
class Made:
    """`base` is a file such as `policylab pretrain` writes."""

    format: int
    origin: Origin
    base: bytes


def as_content(origin: Origin, base: bytes) -> dict[str, object]:
    return {"made": to_json(Made(FORMAT, origin, base))}


def read_made(data: bytes, name: str) -> tuple[Made, Base]:
    content = project.read_project(data, name, lab.name).get("made")
    with project.reading(name):
        if isinstance(content, dict) and isinstance(version := content.get("format"), int):
            refuse_newer(version, FORMAT)
        made: Made = from_json(Made, content, "made")
        parse_policy(made.origin.policy, "its policy")
        base = read_base(made.base, "its base model")
        if made.origin.base != base.sha256 or not _is_sound(base) or not made.origin.samples:
            raise InputError("it is damaged: its base model is not one that this page makes.")
    return made, base


def _is_sound(base: Base) -> bool:
    """The kernels trust the shapes that they are given."""
    general, words = lab.shipped, base.vocabulary
    shapes = [
        [it.shape for it in (each.positions, *each.matrices[:-1])] for each in (base, general)
    ]
    return (
        shapes[0] == shapes[1]
        and base.embedding.shape == (len(words.tokens), general.embedding.shape[1])
        and 0 < words.writable <= len(words.tokens)
        and all(0 <= it.first <= len(words.tokens) - len(it.values) for it in words.facts)
        and all(np.isfinite(it).all() for it in (base.embedding, base.positions, *base.matrices))
    )
