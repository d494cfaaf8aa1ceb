"""A YAML file as entries that keep their identity when others are added, moved or edited."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

Place = tuple[Any, ...]
"""The keys of the entries that lead to one."""


def entries(node: Any) -> dict[Any, Any]:
    """A mapping's values by key, or a list's items by name. An item without a name is known by its content."""
    if isinstance(node, dict):
        return dict(node.items())
    found, seen = {}, Counter[str]()
    for item in node if isinstance(node, list) else []:
        key = name_of(item) or json.dumps(item, default=str)
        found[f"{key} ({seen[key] + 1})" if seen[key] else key] = item
        seen[key] += 1
    return found


def name_of(item: Any) -> str | None:
    """A model, a column and a unit test have a `name`. A data test has it under the generic test's key."""
    body = item[kind] if (kind := generic_test_of(item)) else item
    return str(body["name"]) if isinstance(body, dict) and "name" in body else None


def generic_test_of(item: Any) -> str | None:
    is_test = isinstance(item, dict) and len(item) == 1 and isinstance(next(iter(item.values())), dict)
    return next(iter(item)) if is_test else None


def lines_of(node: Any, place: Place = (), is_in_list: bool = False) -> Iterator[tuple[Place, int]]:
    """The line on which each entry starts, from 0, outer entries first."""
    starts = getattr(getattr(node, "lc", None), "data", None) or {}
    for position, (key, value) in enumerate(entries(node).items()):
        if start := starts.get(key if isinstance(node, dict) else position):
            # A test stays the same test when it calls another generic test.
            step = "" if is_in_list and generic_test_of(node) else key
            yield (*place, step), start[0]
            yield from lines_of(value, (*place, step), isinstance(node, list))
