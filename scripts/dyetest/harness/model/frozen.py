"""The fields of a record, with collections that can't be changed, or with copies that can."""

import copyreg
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any


def as_frozen(record: object) -> dict[str, Any]:
    return _converted(record, {dict: _read_only, set: frozenset, list: tuple})


def as_draft(record: object) -> dict[str, Any]:
    return _converted(record, {MappingProxyType: dict, dict: dict, frozenset: set, set: set, tuple: list, list: list})


def _converted(record: object, kinds: Mapping[Any, Any]) -> dict[str, Any]:
    return {name: kinds[type(one)](one) if type(one) in kinds else one for name, one in vars(record).items()}


def _read_only(mapping: Mapping[Any, Any]) -> MappingProxyType[Any, Any]:
    return MappingProxyType(dict(mapping))


# A baseline goes from worker to worker.
copyreg.pickle(MappingProxyType, lambda mapping: (_read_only, (dict(mapping),)))
