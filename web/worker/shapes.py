"""Reading JSON into dataclasses by their annotations, so that a file's content can be trusted."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from policylab.scorer.errors import InputError

_hints = cache(get_type_hints)


def shaped(shape: Any, value: Any, name: str) -> Any:
    """`value` as a `shape`. A field with a default may be missing, as in an older file."""
    origin, parts = get_origin(shape), get_args(shape)
    if origin is UnionType:
        if type(value) in parts and not isinstance(value, float):
            return value
        return shaped(float if float in parts else parts[0], value, name)
    if origin in (list, Sequence) and isinstance(value, list):
        return [shaped(parts[0], each, name) for each in value]
    if origin is tuple and isinstance(value, list) and len(value) == len(parts):
        return tuple(shaped(*each, name) for each in zip(parts, value, strict=True))
    if origin in (dict, Mapping) and isinstance(value, dict):
        return {key: shaped(parts[1], each, name) for key, each in value.items()}
    if isinstance(shape, type) and is_dataclass(shape) and isinstance(value, dict):
        needed = [f.name for f in fields(shape) if f.default is f.default_factory is MISSING]
        names = [f.name for f in fields(shape) if f.name in value or f.name in needed]
        return shape(**{key: shaped(_hints(shape)[key], value.get(key), key) for key in names})
    if shape is float:
        if type(value) in (int, float) and abs(value) < 1e300:
            return value
        raise InputError(f'it is damaged: "{name}" has to hold finite numbers.')
    if type(value) is shape:
        return value
    raise InputError(f'it is damaged: "{name}" is missing or of the wrong type.')
