"""The upgrade from start to end: plan it, try it aside, and write it if nothing stands in the way."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import astuple, dataclass, field, fields, replace
from itertools import count
from pathlib import Path
from typing import Any, Literal

from dyetest.common.errors import ConfigError
from dyetest.common.options import DbtOptions, dbt_options
from dyetest.common.text import for_spreadsheet, printable
from dyetest.meter.originals import RECORD, Originals, is_from_first_release, read_originals, version_numbers
from dyetest.meter.project import MeterProject
from dyetest.meter.scaffold import todays_files
from dyetest.meter.upgrade.figures import Change
from dyetest.meter.upgrade.plan import Edit, Plan, plan_upgrade
from dyetest.meter.upgrade.trial import Trial, try_upgrade
from dyetest.meter.upgrade.writing import JOURNAL, change_files, undo_unfinished

CHANGED_FIGURES = "changed_figures.csv"


@dataclass
class Upgrade:
    status: Literal["up to date", "upgraded", "ready", "stopped"]
    """A dry run that nothing would stop is `ready`."""
    is_from_first_release: bool = False
    updated: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    trial: Trial = field(default_factory=Trial)
    backup: Path | None = None


def upgrade(
    folder: Path,
    *,
    dry_run: bool = False,
    force: bool = False,
    on_trial: Callable[[], None] = lambda: None,
    **place: Any,
) -> Upgrade:
    if not (folder / "dbt_project.yml").is_file():
        raise ConfigError(f"There is no dbt_project.yml in {folder}. Name the folder that `dyetest init` wrote.")
    if dry_run and (folder / JOURNAL).exists():
        raise ConfigError("An earlier upgrade stopped half way. Run the upgrade without --dry-run to finish it.")
    undo_unfinished(folder)
    originals = read_originals(folder)
    options = dbt_options(folder, **place)
    todays = _todays(originals, options)
    if version_numbers(originals.version) > version_numbers(todays.version):
        raise ConfigError(
            f"dyetest {originals.version} wrote this project, and this is {todays.version}. Upgrade dyetest."
        )
    if originals.files == todays.files:
        return Upgrade("up to date")

    plan = plan_upgrade(folder, originals.files, todays.files)
    on_trial()
    trial = try_upgrade(options, plan)
    result = Upgrade(
        "ready", is_from_first_release(folder), plan.updated, plan.added, plan.removed, plan.left_out, plan.edits, trial
    )
    if not force and (trial.failure or trial.can_retry or any(edit.outcome == "conflict" for edit in plan.edits)):
        return replace(result, status="stopped")
    if dry_run:
        return result
    # The trial can take minutes.
    if plan_upgrade(folder, originals.files, todays.files) != plan:
        raise ConfigError("A file was edited while the upgrade ran, and nothing was changed. Run it again.")
    backup = next(name for number in count(1) if not (folder / (name := f".dyetest/upgrade-{number}")).exists())
    saved = {f"{backup}/{name}": content for name, content in _to_save(folder, plan, trial).items()}
    written = {name: _encoded(text, folder) for name, text in plan.writes.items()}
    change_files(folder, saved | written | dict.fromkeys(plan.removals) | {RECORD: todays.packed()})
    return replace(result, status="upgraded", backup=folder / backup if saved else None)


def _todays(originals: Originals, options: DbtOptions) -> Originals:
    """A sample project that has been turned to the landing table gets the vars that `init --empty` sets."""
    todays = todays_files(empty=originals.is_empty)
    if not originals.is_empty and MeterProject(options).var("meter_source") == "landing":
        landing = todays_files(empty=True).files["dbt_project.yml"]
        # Where they read from is theirs to say, and may be said with --vars.
        source = re.compile(r"^  meter_source: .*", re.M)
        todays.files["dbt_project.yml"] = source.sub(source.findall(todays.files["dbt_project.yml"])[0], landing)
    return todays


def _encoded(text: str, folder: Path) -> bytes:
    """With the project's line endings, so that version control shows only what changed."""
    is_windows = b"\r\n" in (folder / "dbt_project.yml").read_bytes()
    return text.replace("\n", "\r\n" if is_windows else "\n").encode()


def _to_save(folder: Path, plan: Plan, trial: Trial) -> dict[str, bytes]:
    files = {}
    for edit in (edit for edit in plan.edits if edit.outcome != "kept"):
        files[edit.path] = (folder / edit.path).read_bytes()
        if edit.diff:
            files[f"{edit.path}.diff"] = "".join(line + "\n" for line in edit.diff).encode()
    if trial.figures and trial.figures.changes:
        text = io.StringIO()
        rows = [[one.name for one in fields(Change)], *map(astuple, trial.figures.changes)]
        csv.writer(text, lineterminator="\n").writerows(
            [for_spreadsheet(printable(cell)) if isinstance(cell, str) else cell for cell in row] for row in rows
        )
        files[CHANGED_FIGURES] = text.getvalue().encode("utf-8-sig")
    # A copy of dyetest.yml may hold a webhook's address.
    return files and {".gitignore": b"*\n", **files}
