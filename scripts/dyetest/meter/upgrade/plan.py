"""What becomes of each file, from three texts: the original, the user's and the new one."""

import difflib
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Literal

from dyetest.common.errors import ConfigError
from dyetest.common.yaml_files import read_text
from dyetest.meter.originals import PARTS, Texts
from dyetest.meter.upgrade.line_merge import differs_in_comments_alone, merge_lines
from dyetest.meter.upgrade.project_file import adapt_project
from dyetest.meter.upgrade.yaml_merge import merge_yaml

_MAX_BYTES = 500_000_000
_MAY_HOLD_SECRETS = ("profiles.yml", "dyetest.yml")

Outcome = Literal["kept", "merged", "replaced", "conflict"]


@dataclass
class Edit:
    """A file of ours that the user has edited."""

    path: str
    new_path: str | None
    """None if the new version has no such file."""
    outcome: Outcome = "kept"
    notes: list[str] = field(default_factory=list)
    diff: list[str] = field(default_factory=list)
    """From the original to the user's file."""


@dataclass
class Plan:
    writes: Texts = field(default_factory=dict)
    removals: list[str] = field(default_factory=list)
    """With the old paths of the files that move."""
    edits: list[Edit] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """Files of ours that the user has deleted."""


def plan_upgrade(folder: Path, originals: Texts, todays: Texts) -> Plan:
    present = {
        file.relative_to(folder).as_posix()
        for part in PARTS
        for file in (folder / part, *(folder / part).glob("*"), *(folder / part).glob("*/**/*"))
        if file.is_file()
    } | {name for name in (*originals, *todays) if (folder / name).is_file()}
    new_paths = _follow(originals, set(todays))
    paths = _follow(originals, present)
    # A file that the user moved stays where they put it.
    targets = {name: new_paths[name] if path == name else path for name, path in paths.items() if name in new_paths}
    moves = {name: target for name, target in targets.items() if paths[name] == name != target}
    leaving = {path for name, path in paths.items() if targets.get(name) != path}
    adapt = partial(adapt_project, moves=moves, staying=present - leaving)

    plan = Plan(removals=sorted(leaving), left_out=sorted(new_paths[name] for name in new_paths.keys() - paths.keys()))
    for name, path in sorted(paths.items()):
        was, yours, target = originals[name], read_text(folder / path, _MAX_BYTES), targets.get(name)
        text = todays[new_paths[name]] if target else None
        if _as_seen(yours) != _as_seen(was) and yours != text:
            edit = Edit(path, target, diff=[] if name in _MAY_HOLD_SECRETS else _diff(was, yours, path))
            text = _merge(edit, was, yours, text, adapt if name == "dbt_project.yml" else None)
            plan.edits.append(edit)
        elif target is None:
            plan.removed.append(path)
        elif target != path or text not in (was, yours):
            plan.updated.append(target)
        else:
            continue
        if target and text is not None and (target, text) != (path, yours):
            plan.writes[target] = text
    for name in sorted(todays.keys() - new_paths.values()):
        plan.added.append(name)
        plan.writes[name] = todays[name]

    for name in sorted(plan.writes.keys() & present - set(paths.values())):
        if read_text(folder / name, _MAX_BYTES) != plan.writes[name]:
            raise ConfigError(
                f"{folder / name} is a file of your own, and the new version has a file of the same name. "
                "Nothing was changed. Rename yours, and run the upgrade again."
            )
    return plan


def _as_seen(text: str) -> list[str]:
    """Editors add and remove the spaces at the end of a line or a file unasked."""
    return [line.rstrip() for line in text.rstrip().split("\n")]


def _follow(originals: Texts, later: set[str]) -> dict[str, str]:
    """Where each original is among the later files: at its own path, or under the same name in another folder."""

    def key(name: str) -> tuple[str, str]:
        return PurePosixPath(name).parts[0], PurePosixPath(name).name

    gone, come = originals.keys() - later, later - originals.keys()
    counts = Counter(map(key, [*gone, *come]))
    places = {key(name): name for name in come if counts[key(name)] == 2}
    return {name: name for name in originals.keys() & later} | {
        name: places[key(name)] for name in gone if key(name) in places
    }


def _merge(edit: Edit, was: str, yours: str, ours: str | None, adapt: partial[None] | None) -> str | None:
    """The file's new text. Fills in the edit's outcome."""
    if edit.path == "profiles.yml" or (ours == was and not adapt):
        return yours
    if edit.path.endswith(".yml") and ours is not None:
        merged = merge_yaml(was, yours, ours, edit.path, adapt)
        edit.outcome = "conflict" if merged.lost else "kept" if merged.text == yours else "merged"
        edit.notes = merged.lost + merged.notes
        return merged.text
    if ours is not None and (text := merge_lines(was, yours, ours)) is not None:
        edit.outcome = "merged"
        return text
    if edit.path.endswith(".sql") and differs_in_comments_alone(was, yours):
        edit.outcome = "replaced"
    else:
        edit.outcome = "conflict"
        edit.notes = ["The new version changes the same lines." if ours else "The new version has no such file."]
    return ours


def _diff(was: str, yours: str, path: str) -> list[str]:
    names = f"original/{path}", f"yours/{path}"
    return list(difflib.unified_diff(was.splitlines(), yours.splitlines(), *names, lineterm="", n=2))
