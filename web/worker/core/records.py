"""Dataclasses to JSON and back. Reading goes by their annotations, so the result can be trusted.

Bytes are written as base64.
"""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from policylab.scorer.errors import InputError

_hints = cache(get_type_hints)


def to_text(record: Any) -> str:
    return json.dumps(record, default=_plain)


def to_json(record: Any) -> Any:
    """As dicts, lists and plain values."""
    return json.loads(to_text(record))


def _plain(record: Any) -> Any:
    if isinstance(record, bytes):
        return base64.b64encode(record).decode()
    return {each.name: getattr(record, each.name) for each in fields(record)}


def from_json(shape: Any, value: Any, name: str) -> Any:
    """`value` as a `shape`. A field with a default may be missing, as in an older file."""
    origin, parts = get_origin(shape), get_args(shape)
    if origin in (UnionType, Union):
        if type(value) in parts and not isinstance(value, float):
            return value
        return from_json(float if float in parts else parts[0], value, name)
    if origin in (list, Sequence) and isinstance(value, list):
        return [from_json(parts[0], each, name) for each in value]
    if origin is tuple and parts[-1] is ... and isinstance(value, list):
        return tuple(from_json(parts[0], each, name) for each in value)
    if origin is tuple and isinstance(value, list) and len(value) == len(parts):
        return tuple(from_json(*each, name) for each in zip(parts, value, strict=True))
    if origin in (dict, Mapping) and isinstance(value, dict):
        return {key: from_json(parts[1], each, name) for key, each in value.items()}
    if isinstance(shape, type) and is_dataclass(shape) and isinstance(value, dict):
        needed = [f.name for f in fields(shape) if f.default is f.default_factory is MISSING]
        names = [f.name for f in fields(shape) if f.name in value or f.name in needed]
        return shape(**{key: from_json(_hints(shape)[key], value.get(key), key) for key in names})
    if shape is bytes and isinstance(value, str):
        return base64.b64decode(value, validate=True)
    if shape is float:
        if type(value) in (int, float) and abs(value) < 1e300:
            return value
        raise InputError(f'it is damaged: "{name}" has to hold finite numbers.')
    if type(value) is shape or shape is Any or (origin is Literal and value in parts):
        return value
    raise InputError(f'it is damaged: "{name}" is missing or of the wrong type.')
