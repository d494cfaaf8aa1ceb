"""`profile`, `validate`, `monitor`, `trend` and `anomalies` as functions.

`dataset` is a data file, or a model, seed or source (source_name.table) of a dbt project. What deserves
notice but does not stop the work, such as too little history, is a `UserWarning`.
"""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict, Unpack

import duckdb

from dyetest.common.errors import ConfigError
from dyetest.common.options import StrPath, dbt_options
from dyetest.common.scratch import scratch_space
from dyetest.databases.duckdb import DuckDB
from dyetest.datasets.dataset import Dataset
from dyetest.datasets.profiles import find_drift, read_profile, take_profile
from dyetest.datasets.results import Anomaly, Drift, Point, Profile, Validation
from dyetest.datasets.rules import check_rules
from dyetest.datasets.series import find_anomalies, find_points, measure
from dyetest.files.inference import SUFFIXES, read_file
from dyetest.files.layout import ReadOptions


class ProjectOptions(TypedDict, total=False):
    """dbt's own options for a dataset of a project, and how to read a file that is ambiguous."""

    project_dir: StrPath | None
    profiles_dir: StrPath | None
    target: str | None
    vars: Mapping[str, Any] | None
    decimal: str | None
    dates: str | None
    sheet: str | None
    encoding: str | None


def profile(dataset: StrPath, **project: Unpack[ProjectOptions]) -> Profile:
    """Each column's nulls, distinct values, minimum, maximum, mean and standard deviation."""
    with _opened(dataset, project) as data:
        return take_profile(data)


def validate(
    dataset: StrPath, *, rules: Mapping[str, str] | None = None, **project: Unpack[ProjectOptions]
) -> Validation:
    """How many records pass the rules, given as {name: SQL condition}. Without any, the dataset's dbt tests."""
    with _opened(dataset, project) as data:
        return check_rules(data, rules or {})


def monitor(dataset: StrPath, *, baseline: Profile | StrPath, **project: Unpack[ProjectOptions]) -> list[Drift]:
    """What has drifted in schema, volume and distributions since a profile, or the file that it was saved in."""
    earlier = baseline if isinstance(baseline, Profile) else read_profile(Path(baseline))
    with _opened(dataset, project, [one.name for one in earlier.columns if one.type == "VARCHAR"]) as data:
        return find_drift(data, earlier)


def trend(
    dataset: StrPath,
    *,
    period: str,
    metric: str,
    by: str | Sequence[str] = (),
    grain: str | None = None,
    start: str | None = None,
    end: str | None = None,
    **project: Unpack[ProjectOptions],
) -> list[Point]:
    """A SQL aggregate for each group and period, from `start` to `end` inclusive."""
    with _opened(dataset, project) as data:
        return find_points(measure(data, period, metric, by, grain), start, end)


def anomalies(
    dataset: StrPath,
    *,
    period: str,
    metric: str,
    by: str | Sequence[str] = (),
    grain: str | None = None,
    sensitivity: float = 1,
    **project: Unpack[ProjectOptions],
) -> list[Anomaly]:
    """The periods in which a SQL aggregate left the range learned from earlier ones. Higher sensitivity finds more."""
    with _opened(dataset, project) as data:
        return find_anomalies(measure(data, period, metric, by, grain), sensitivity)


@contextmanager
def _opened(dataset: StrPath, given: Mapping[str, Any], known_text: Collection[str] = ()) -> Iterator[Dataset]:
    name = os.fspath(dataset)
    file = Path(name).expanduser()
    project = dict(given)
    flags = {flag: project.pop(flag, None) for flag in ReadOptions.model_fields}
    with scratch_space() as scratch:
        if file.is_file():
            config: dict[str, Any] = {"autoinstall_known_extensions": False, "temp_directory": str(scratch / "spill")}
            with duckdb.connect(config=config) as db:
                db.execute("set enable_progress_bar = false; set TimeZone = 'UTC'")
                read = read_file(db, file, scratch, ReadOptions().overridden(flags), known_text)
                yield Dataset(name, DuckDB(db), read.relation, file=read)
        elif file.suffix.lower() in SUFFIXES or file.name != name:
            raise ConfigError(f"There is no file {name}. Name one file, or a model, seed or source.")
        elif used := [flag for flag, value in flags.items() if value]:
            raise ConfigError(f"--{used[0]} only applies to a file, and there is no file {name}.")
        else:
            options = dbt_options(**project)
            from dyetest.datasets.nodes import open_node  # dbt takes seconds to import.

            with open_node(name, options, scratch) as data:
                yield data
