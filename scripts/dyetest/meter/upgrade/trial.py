"""Trying the upgraded project in a scratch folder, before any file of the user's changes."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from dyetest.common.errors import BuildError, ConfigError, DyetestError, is_full_disk
from dyetest.common.options import DbtOptions
from dyetest.common.scratch import scratch_space
from dyetest.dbt.aside import DbtAside
from dyetest.meter.originals import PARTS
from dyetest.meter.project import MeterProject
from dyetest.meter.upgrade.figures import ENGINES, Figures, NothingToCompare, compare_figures
from dyetest.meter.upgrade.plan import Plan


@dataclass(frozen=True)
class Trial:
    figures: Figures | None = None
    failure: str | None = None
    """Why the upgraded project does not parse or build."""
    obstacle: str | None = None
    """Why the figures could not be computed, though nothing is known to be wrong with the upgraded project."""
    can_retry: bool = False
    """The obstacle is one that the user can remove, such as a lock or a password that is not set."""


def try_upgrade(options: DbtOptions, plan: Plan) -> Trial:
    project, is_reachable = MeterProject(options), True
    with scratch_space() as scratch:
        try:
            _lay_out(options.project_dir, plan, scratch / "project")
        except OSError as error:
            if is_full_disk(error):
                raise
            raise ConfigError(f"Can't copy the project to try the upgrade, and nothing was changed: {error}") from None
        try:
            is_reachable = project.target.get("type") in ENGINES
            dbt = DbtAside(replace(options, shadow_dir=scratch / "project"), scratch)
            return Trial(compare_figures(project, dbt))
        except BuildError as error:
            return Trial(failure=str(error).replace(f"{scratch / 'project'}/", ""))
        except DyetestError as error:
            return Trial(obstacle=str(error), can_retry=is_reachable and not isinstance(error, NothingToCompare))


def _lay_out(project: Path, plan: Plan, copy: Path) -> None:
    copy.mkdir()
    for entry in project.iterdir():
        if entry.name not in PARTS:
            (copy / entry.name).symlink_to(entry)
        elif entry.is_dir():
            shutil.copytree(entry, copy / entry.name, copy_function=shutil.copyfile, ignore_dangling_symlinks=True)
        elif entry.name != "profiles.yml":
            shutil.copyfile(entry, copy / entry.name)
    for folder in [path for part in PARTS for path in (copy / part, *(copy / part).rglob("*")) if path.is_dir()]:
        folder.chmod(0o700)  # A read-only folder is copied as one.
    for name in plan.removals:
        (copy / name).unlink(missing_ok=True)
    for name, text in plan.writes.items():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).write_text(text, encoding="utf-8")
