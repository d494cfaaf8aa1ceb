"""A three-way merge of dbt's YAML files: by key, and in lists by the name of the model, column or test."""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from yaml import YAMLError

from dyetest.common.errors import ConfigError
from dyetest.common.yaml_files import parse_yaml
from dyetest.meter.upgrade.yaml_comments import merge_comments, split_comments, with_comments
from dyetest.meter.upgrade.yaml_entries import Place, entries, generic_test_of, name_of

_ABSENT: Any = object()
_RESPONSE = ("severity", "meta")


@dataclass
class Merged:
    text: str = ""
    lost: list[str] = field(default_factory=list)
    """The edits that have no place in the new file."""
    notes: list[str] = field(default_factory=list)


def merge_yaml(original: str, edited: str, new: str, origin: str, adapt: Callable[..., None] | None = None) -> Merged:
    """`adapt` may change the three documents before they are merged."""
    parse_yaml(edited, origin, as_dbt=True)  # For its messages.
    try:
        bare, comments = zip(*map(split_comments, (original, edited, new)), strict=True)
    except YAMLError as error:  # dbt's parser is the stricter one.
        raise ConfigError(f"{origin} is not valid YAML. `dbt parse` shows where.") from error
    was, yours, ours = (_yaml().load(text) for text in bare)
    if not isinstance(yours, dict):
        return Merged(edited, notes=["It holds no settings, so the new ones were not added."])
    as_it_stands = _plain(yours)
    if adapt:
        adapt(was, yours, ours)
    merged = Merged()
    content = _merge(was, yours, ours, (), merged)
    if _plain(content) == as_it_stands:
        merged.text = edited
        return merged
    stream = io.StringIO()
    _yaml().dump(content, stream)
    merged.text = with_comments(stream.getvalue(), merge_comments(*comments))
    # The layout is a courtesy, and must never change what the file says.
    if _plain(parse_yaml(merged.text, origin, as_dbt=True)) != _plain(parse_yaml(stream.getvalue(), origin, True)):
        merged.text = stream.getvalue()
        merged.notes.append("Its comments could not be kept.")
    return merged


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 100_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def _merge(was: Any, yours: Any, ours: Any, place: Place, merged: Merged) -> Any:
    if _plain(yours) in (_plain(was), _plain(ours)):
        return ours
    if yours is _ABSENT or was is ours is _ABSENT:
        return _detached(yours)
    where = _shown(place)
    is_listed = bool(name_of(was)) and len(place) > 1
    if ours is _ABSENT and is_listed and place[-2] != "columns":
        merged.lost.append(f"You edited `{where}`, which the new version does not have.")
        return _ABSENT
    if is_listed and place[-2] == "unit_tests" and _plain(ours) != _plain(was):
        merged.lost.append(f"You edited `{where}`, which the new version has changed too.")
        return ours
    if (kind := generic_test_of(ours)) and generic_test_of(was) == generic_test_of(yours) != kind and is_listed:
        was, yours = ({kind: next(iter(test.values()))} for test in (was, yours))
    for collection in (dict, list):
        if isinstance(yours, collection) and (ours is _ABSENT or isinstance(ours, collection)):
            if ours is _ABSENT and is_listed:
                ours = CommentedMap(name=was["name"])
            return _merge_entries(was, yours, ours, place, merged)
    if ours is _ABSENT:
        merged.notes.append(f"Your `{where}` was kept, but the new version no longer sets it.")
    elif _plain(ours) != _plain(was) and "description" not in place:
        merged.notes.append(f"Your `{where}` was kept. The new version has {json.dumps(_plain(ours), default=str)}.")
    return _detached(yours)


def _merge_entries(was: Any, yours: Any, ours: Any, place: Place, merged: Merged) -> Any:
    sides = [entries(side) for side in (was, yours, ours)]
    keys, after = list(sides[2]), -1
    for key in sides[1]:
        if key not in keys:
            keys.insert(after + 1, key)
        after = keys.index(key)
    values = {}
    for key in keys:
        one, two, three = (side.get(key, _ABSENT) for side in sides)
        if (value := _merge(one, two, three, (*place, key), merged)) is not _ABSENT:
            values[key] = value
    if place[-1:] == ("config",) and _response(values) not in map(_response, sides[1:]):
        # Half of each side's choice could be a test that is to halt the build, and only warns.
        values = {key: value for key, value in values.items() if key not in _RESPONSE}
        values |= {key: _detached(value) for key, value in sides[1].items() if key in _RESPONSE}
        merged.notes.append(f"Your severity and action in `{_shown(place)}` were kept together.")
    return _like(yours if ours is _ABSENT else ours, values) if values or ours is not _ABSENT else _ABSENT


def _shown(place: Place) -> str:
    return " > ".join(str(key) for key in place if key not in ("models", "data_tests"))


def _response(config: dict[Any, Any]) -> tuple[Any, Any]:
    severity, meta = map(config.get, _RESPONSE)
    return severity, meta.get("action") if isinstance(meta, dict) else meta


def _like(model: Any, values: dict[Any, Any]) -> Any:
    """A new collection in the model's style. The model itself may stand in other places too, through an alias."""
    node = CommentedMap(values) if isinstance(model, dict) else CommentedSeq(values.values())
    if hasattr(model, "fa") and model.fa.flow_style():
        node.fa.set_flow_style()
    return node


def _detached(node: Any) -> Any:
    """Without anchors, whose names the new file may use for other values."""
    if isinstance(node, dict | list):
        return _like(node, {key: _detached(value) for key, value in entries(node).items()})
    if hasattr(node, "yaml_set_anchor"):
        node.yaml_set_anchor(None)
    return node


def _plain(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _plain(value) for key, value in node.items()}
    return [_plain(item) for item in node] if isinstance(node, list) else node
