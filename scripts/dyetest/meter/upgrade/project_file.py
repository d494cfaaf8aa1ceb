"""What dbt_project.yml needs before it is merged."""

from collections.abc import Collection
from copy import deepcopy
from pathlib import PurePosixPath
from typing import Any

from ruamel.yaml.comments import CommentedMap

_CONTRACT = ("vars", "meter_contract")


def adapt_project(was: Any, yours: Any, ours: Any, *, moves: dict[str, str], staying: Collection[str]) -> None:
    """`moves` has the old and new path of each file that moves, and `staying` the paths of the others."""
    contracts = [_at(side, _CONTRACT) for side in (was, yours, ours)]
    old, own, new = (contract.get("version") if isinstance(contract, dict) else None for contract in contracts)
    if isinstance(own, int) and old != own and old != new:
        # Their own numbering goes on, since each delivery is stored with the version that it was loaded under.
        contracts[1]["version"] = contracts[2]["version"] = own + 1

    # dbt finds a model's settings by its path, and only warns of a path that leads nowhere.
    places = {_place(old): _place(new) for old, new in moves.items() if old.startswith("models/")}
    for section in ("models", "data_tests", "tests", "unit_tests"):
        for side in (was, yours):
            settings = _at(side, (section, "dyetest"))
            for old, new in places.items():
                _copy_settings(settings, old, new, is_kept=False)
            for folder in sorted({old[:-1] for old in places}):
                if len(targets := {new[:-1] for old, new in places.items() if old[:-1] == folder}) == 1:
                    is_used = any(
                        _place(name)[: len(folder)] == folder for name in staying if name.startswith("models/")
                    )
                    if (target := targets.pop())[: len(folder)] != folder:
                        _copy_settings(settings, folder, target, is_kept=is_used and side is yours)


def _place(name: str) -> tuple[str, ...]:
    return PurePosixPath(name).with_suffix("").parts[1:]


def _at(node: Any, keys: tuple[str, ...]) -> Any:
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def _copy_settings(root: Any, old: tuple[str, ...], new: tuple[str, ...], *, is_kept: bool) -> None:
    if old and new and (settings := _at(root, old)) is not None:
        if not is_kept:
            del _at(root, old[:-1])[old[-1]]
        for key in new[:-1]:
            root = root.setdefault(key, CommentedMap())
        root[new[-1]] = deepcopy(settings)
