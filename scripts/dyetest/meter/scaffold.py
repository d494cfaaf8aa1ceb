"""`dyetest init`: a copy of the meter project."""

import re
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from dyetest.common.errors import ConfigError
from dyetest.common.options import DbtOptions
from dyetest.common.package_files import project_files
from dyetest.meter.originals import PARTS, RECORD, Originals

_IGNORED = "target/\nlogs/\n*.duckdb\n*.duckdb.wal\nmetastore_db/\nspark-warehouse/\nderby.log\n"
_STRAYS = shutil.ignore_patterns(".DS_Store", "Thumbs.db", "*.swp")
_EXAMPLES = """\
    # `dyetest load` and the models add these columns, so faults leave them alone.
    skip_columns: [delivery, source_file, source_line, run_id, loaded_at, unreadable,
      fingerprint, is_accepted, is_current, is_contradicted]

# How your files differ from the contract in dbt_project.yml.
# load:
#   columns: {subscriber: Account, index: [Reading, Value]}
#   constants: {unit: m3}

# Where `dyetest notify` sends failures and anomalies.
# notify:
#   team: "{{ env_var('SLACK_URL') }}"
"""


def write_project(folder: Path, *, empty: bool = False) -> None:
    if taken := [part for part in PARTS if (folder / part).exists()]:
        raise ConfigError(
            f"{folder} already has {taken[0]}, and nothing was written. "
            "Choose a new or empty folder, or add --upgrade if `dyetest init` wrote this one."
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        written = _write_files(folder, empty)
        (folder / RECORD).parent.mkdir(exist_ok=True)
        (folder / RECORD).write_bytes(written.packed())
        if not (folder / ".gitignore").exists():
            (folder / ".gitignore").write_text(_IGNORED)
        if empty:
            _create_landing_tables(folder)
    except OSError as error:
        raise ConfigError(f"Can't write to {folder}: {error.strerror}.") from None


def todays_files(*, empty: bool) -> Originals:
    """What `init` would write."""
    with tempfile.TemporaryDirectory(prefix="dyetest-") as folder:
        return _write_files(Path(folder), empty)


def _write_files(folder: Path, empty: bool) -> Originals:
    for part in (project_files() / name for name in PARTS if not (empty and name == "seeds")):
        if part.is_dir():
            # An editor or a file manager may have left files of its own in a checkout.
            shutil.copytree(part, folder / part.name, copy_function=shutil.copyfile, ignore=_STRAYS)
        else:
            shutil.copyfile(part, folder / part.name)
    if empty:
        _turn_to_landing(folder)
    files = (file for part in PARTS for file in (folder / part, *(folder / part).rglob("*")) if file.is_file())
    texts = {file.relative_to(folder).as_posix(): file.read_text(encoding="utf-8") for file in files}
    return Originals(version("dyetest"), empty, texts)


def _turn_to_landing(folder: Path) -> None:
    _rewrite(folder / "dbt_project.yml", r"^  meter_source: sample$", "  meter_source: landing")
    _rewrite(folder / "dbt_project.yml", r"^  max_gap_months: 1$", "  max_gap_months: 12")
    _rewrite(folder / "dyetest.yml", r"^suites: .*", "suites: [hardened]")
    _rewrite(folder / "dyetest.yml", r"^served: .*", "served: [rpt_region_mean, rpt_region_month]")
    _rewrite(folder / "dyetest.yml", r"^\nfaults:\n(?:(?: .*)?\n)*", _EXAMPLES)


def _create_landing_tables(folder: Path) -> None:
    from dyetest.meter.contract import read_contract
    from dyetest.meter.database import open_database
    from dyetest.meter.load.landing import prepare
    from dyetest.meter.project import MeterProject

    # Named in full, so that no DBT_ variable can point this at another database.
    project = MeterProject(DbtOptions(folder, folder, profile=None, target="duckdb", vars={}))
    with open_database(project) as db, db.transaction():
        prepare(db, read_contract(project))


def _rewrite(file: Path, pattern: str, replacement: str) -> None:
    file.write_text(re.sub(pattern, replacement, file.read_text(encoding="utf-8"), flags=re.M), encoding="utf-8")
