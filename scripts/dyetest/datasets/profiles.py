"""Profiling a dataset, and comparing it with an earlier profile."""

import json
import warnings
from collections.abc import Iterator
from decimal import Decimal
from math import isfinite, isinf
from pathlib import Path
from typing import Any, Literal

from dyetest.common.errors import ConfigError
from dyetest.common.sql import family, literal
from dyetest.databases.types import local_type
from dyetest.datasets.baselines import as_read_for, why_not_compared
from dyetest.datasets.dataset import Dataset, compute
from dyetest.datasets.results import ColumnProfile, Drift, Profile
from dyetest.dbt.macros import package
from dyetest.files.inference import READER

_FEW_VALUES = 25
_COLUMNS_A_SCAN = 275
"""PostgreSQL gives at most 1,664 figures in a row."""
_LARGE = 1e150
"""The first scan leaves out what is larger, since its square would overflow."""
_SCALE_EXPONENT = 530
_FIGURES = ("nulls", "distinct", "min", "max", "mean", "stddev")
_Figure = tuple[str | None, str, str | None, float | None, float | None, float | None]
"""Column, metric, value, the figure before and now, and the column's standard deviation before."""


def take_profile(data: Dataset) -> Profile:
    types = [(data.quote(name), column_type.lower()) for name, column_type in data.columns.items()]
    figures: list[Any] = []
    for first in range(0, len(types), _COLUMNS_A_SCAN):
        scan = data.macros.profile_figures(data.relation, dict(types[first : first + _COLUMNS_A_SCAN]))
        rows, *found = data.query(scan, "take a profile")[0]
        figures += [_for_json(figure) for figure in found]
    columns = []
    for position, (name, column_type) in enumerate(data.columns.items()):
        own = dict(zip(_FIGURES, figures[position * len(_FIGURES) :], strict=False))
        column = ColumnProfile(name=name, type=column_type, **own)
        if _kind(column) == "number" and not all(abs(float(end or 0)) < _LARGE for end in (column.min, column.max)):
            _include_large_values(data, column)
        # Few values in few rows are no categories, and dates move on by themselves.
        if _may_be_categories(column) and 0 < column.distinct <= min(_FEW_VALUES, rows / 2):
            value = data.macros.in_words(data.quote(name)) if _kind(column) == "boolean" else data.quote(name)
            column.values = dict(data.query(data.macros.value_counts(data.relation, value), "count values"))
        columns.append(column)
    return Profile(reader=READER if data.file else None, dataset=data.name, rows=rows, columns=columns)


def _include_large_values(data: Dataset, column: ColumnProfile) -> None:
    scan = data.macros.large_figures(data.relation, data.quote(column.name), _SCALE_EXPONENT)
    large, out_of_range, *scaled = data.query(scan, "take a profile")[0]
    if not large:
        return
    mean, stddev = (None if figure is None else float(figure) * 2.0**_SCALE_EXPONENT for figure in scaled)
    column.mean, column.stddev = (None if out_of_range or isinf(figure or 0) else figure for figure in (mean, stddev))
    if (column.mean, column.stddev) != (mean, stddev) or out_of_range:
        lost = "standard deviation" if column.mean is not None else "mean or standard deviation"
        warnings.warn(f"The column {column.name} has no {lost}: its numbers are too large.", stacklevel=1)


def _may_be_categories(column: ColumnProfile) -> bool:
    own = local_type(column.type) or column.type.upper()
    return _kind(column) == "text" or family(own) in ("text", "boolean", "integer")


def _for_json(figure: object) -> object:
    if isinstance(figure, Decimal):
        if figure.is_finite() and isinf(float(figure)):
            return f"{figure:.15e}"
        # A float would round the last digits of a long key.
        is_long = figure.is_finite() and figure.copy_abs() > 2**53 and figure == figure.to_integral_value()
        figure = int(figure) if is_long else float(figure)
    return str(figure) if isinstance(figure, float) and not isfinite(figure) else figure


def read_profile(file: Path) -> Profile:
    way_out = "Write one with `dyetest profile DATASET --json > baseline.json`."
    try:
        # Unlike pydantic's parser, this one reads UTF-16, in which Windows PowerShell redirects output.
        return Profile.model_validate(json.loads(file.read_bytes()))
    except OSError as error:
        raise ConfigError(f"Can't read the baseline {file}: {error.strerror}. {way_out}") from None
    except (ValueError, RecursionError):
        raise ConfigError(f"{file} is not a profile of format 1. {way_out}") from None


def find_drift(data: Dataset, baseline: Profile) -> list[Drift]:
    current = take_profile(as_read_for(baseline, data))
    if not (baseline.rows or current.rows):
        raise ConfigError(f"{data.name} and its baseline both have no rows, so there is nothing to compare.")
    before, now = ({column.name.lower(): column for column in profile.columns} for profile in (baseline, current))
    found = []
    figures: list[_Figure] = [(None, "rows", None, baseline.rows, current.rows, None)]
    for name in before | now:
        old, new = before.get(name), now.get(name)
        if old and new and (note := why_not_compared(baseline, data, old, new)):
            warnings.warn(note, stacklevel=1)
        # An empty column of a CSV file has no type to compare.
        elif old and new and (_kind(old) == _kind(new) or not (old.distinct and new.distinct)):
            figures += _figures(old, new, baseline.rows, current.rows) if baseline.rows and current.rows else []
        else:
            change = "type" if old and new else "column removed" if old else "column added"
            column, types = (before | now)[name].name, [side.type if side else None for side in (old, new)]
            found.append(Drift(kind="schema", column=column, metric=change, baseline=types[0], observed=types[1]))
    rows = ", ".join(f"({', '.join(map(literal, figure))})" for figure in figures)
    relation = f"""(
        select column_name, metric, value, b::double as baseline, o::double as observed, s::double as baseline_stddev,
            {baseline.rows} as baseline_rows, {current.rows} as observed_rows
        from (values {rows}) as figures (column_name, metric, value, b, o, s)
    )"""
    for column, metric, value, was, is_now in compute(package().drift(relation)):
        label = metric if value is None else f"share of '{value}'"
        kind: Literal["volume", "distribution"] = "volume" if column is None else "distribution"
        found.append(Drift(kind=kind, column=column, metric=label, baseline=was, observed=is_now))
    return found


def _kind(column: ColumnProfile) -> str:
    kind: str = package().type_kind(column.type.lower())
    return column.type if kind == "other" else kind


def _figures(old: ColumnProfile, new: ColumnProfile, old_rows: int, new_rows: int) -> Iterator[_Figure]:
    yield new.name, "null rate", None, old.nulls / old_rows, new.nulls / new_rows, None
    yield new.name, "mean", None, old.mean, new.mean, old.stddev
    yield new.name, "stddev", None, old.stddev, new.stddev, None
    if old.values and new.values:
        for value in old.values | new.values:
            shares = old.values.get(value, 0) / old_rows, new.values.get(value, 0) / new_rows
            yield new.name, "share", value, *shares, None
    elif _kind(new) in ("text", "number"):
        yield new.name, "distinct values", None, old.distinct, new.distinct, None
