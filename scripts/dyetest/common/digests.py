"""A digest of plain records, which is the same in every process."""

import json
from collections.abc import Mapping, Set
from dataclasses import is_dataclass
from hashlib import sha256
from typing import Any


def digest(value: object, without: str = "") -> str:
    """`without` is text that tells only of the run, such as the start of its schemas' names."""
    text = json.dumps(value, default=_plain, sort_keys=True)
    return sha256((text.replace(without, "") if without else text).encode()).hexdigest()


def _plain(value: Any) -> object:
    if isinstance(value, Mapping):
        return {str(key): one for key, one in value.items()}
    if isinstance(value, Set):
        return sorted(value, key=str)
    if hasattr(value, "__pydantic_private__"):
        return vars(value) | (value.__pydantic_private__ or {})
    return vars(value) if is_dataclass(value) else str(value)
