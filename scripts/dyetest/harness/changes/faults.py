"""A fault as a change: its input's rows, as the user's loader would have read them."""

import re
from dataclasses import dataclass
from typing import Self

import duckdb

from dyetest.common.errors import gist
from dyetest.common.sql import Connection, columns_of, family, find_column
from dyetest.databases.duckdb import DuckDB
from dyetest.harness.changes.cascade import children_left
from dyetest.harness.changes.corrupt import chosen_rows, corrupt
from dyetest.harness.changes.csv_sources import REREAD, as_read
from dyetest.harness.changes.fields import container_of
from dyetest.harness.changes.seeds import as_seeded
from dyetest.harness.changes.values import VALUES
from dyetest.harness.model.baseline import Baseline, Table
from dyetest.harness.model.change import Change, Footprint, Patch
from dyetest.harness.model.config import Fault
from dyetest.harness.model.loaders import ReadOnDemand, SeedLoader
from dyetest.harness.model.records import NodeRun, Trial
from dyetest.harness.model.scope import Scope

_RESHAPES = re.compile(r"\b(update\s.+\sset|delete\s+from|insert\s+into|merge|alter\s+table|unique)\s", re.I | re.S)
_EDIT_VALUES_TOO = ("freeze", "swap_columns", "retype", "running_total", "displace", "reuse_key", "stuck_value")
_INVENT_NO_KEY = ("set_null", "orphan", "drop_column", "rename_column", "retype", "add_whitespace", "garble_encoding")


@dataclass(frozen=True, kw_only=True)
class Injection(Change):
    fault: Fault

    @classmethod
    def of(cls, fault: Fault, scope: Scope) -> Self:
        inputs = [scope.aliases[fault.input], *fault.children]
        return cls(id=f"fault:{fault.name}", name=fault.name, inputs=inputs, footprint=_footprint(fault), fault=fault)

    def patch(self, db: Connection, baseline: Baseline, trial: Trial) -> Patch | None:
        fault, name, table = self.fault, self.inputs[0], baseline.tables[self.inputs[0]]
        corruption = corrupt(db, table, fault, baseline.tables)
        trial.sql = corruption.select
        if not corruption.rows:
            chosen = chosen_rows(db, table, fault, baseline.tables)
            trial.note = (
                f"none of the {chosen:,} chosen rows has a value that this changes" if chosen else "no row was chosen"
            )
            return None
        trial.rows = corruption.rows
        if _is_reshaped_by_a_hook(baseline, name):
            trial.doubt = (
                f"A hook of the seed {name} changes or constrains its rows, and can't be run on the fault. "
                "Move that SQL into a model."
            )
            return None
        try:
            select = _as_loaded(db, table, fault, corruption.select)
        except (duckdb.OutOfMemoryException, duckdb.FatalException, duckdb.IOException):
            raise
        except duckdb.Error as error:
            _fail_to_load(baseline, self, trial, gist(error))
            return None
        if select is None:
            trial.rows, trial.note = 0, "a CSV file with this fault is read just like the clean one"
            return None
        return Patch({name: select} | children_left(db, baseline.tables, name, corruption.select, fault.links))


def _is_reshaped_by_a_hook(baseline: Baseline, name: str) -> bool:
    """Its clean table is what the hook left, and the fault is in the file."""
    found = baseline.scope.inputs[name]
    hooks = [hook for seed in found.ids & baseline.project.of_kind("seed") for hook in baseline.run_of(seed).hooks]
    return any(found.relation.name.lower() in hook.lower() and _RESHAPES.search(hook) for hook in hooks)


def _footprint(fault: Fault) -> Footprint:
    is_confined = fault.column and not fault.resend and fault.kind not in ("resend_changed", "shift_columns")
    # For a field, the column that holds it.
    columns = list(dict.fromkeys(part for name in fault.columns for part in (name, re.split(r"[.\[]", name)[0])))
    return Footprint(
        columns=columns,
        confined_to=columns if is_confined else (),
        values=[value for value in (fault.value, fault.to) if value is not None],
        is_any_sql=fault.kind == "sql",
        mixes_columns=bool(fault.other or fault.sql) or fault.kind == "shift_columns",
        may_invent_keys=fault.kind not in _INVENT_NO_KEY and fault.to not in ("prefixed", "padded"),
        retypes=fault.kind == "retype",
        is_one_row=fault.is_swept and str(fault.about).startswith("one row"),
    )


def _as_loaded(db: Connection, table: Table, fault: Fault, select: str) -> str | None:
    """The input once the user's loader has read the edited file. None if that is the clean table."""
    if table.loader is None or fault.kind == "duplicate_rows":
        return select
    edits_values = fault.kind in VALUES or fault.kind in _EDIT_VALUES_TOO
    named = [find_column(table.columns, name) or container_of(table, name) or name for name in fault.columns]
    if isinstance(table.loader, SeedLoader):
        if not as_seeded(db, table, select, named if edits_values else None):
            return select
    else:
        is_plain = fault.kind != "set_null" and all(family(table.columns.get(name, "")) != "text" for name in named)
        if edits_values and is_plain and columns_of(db, f"(\n{select}\n)") == table.columns:
            return select
        call = as_read(db, table.loader, select)
        try:
            db.execute(f"create or replace temp table dyetest_reread as select * from {call}")
        except (duckdb.ConversionException, duckdb.InvalidInputException):
            db.execute(f"describe select * from {call}")
            return ReadOnDemand(f"select * from {call}")
    is_lost_in_the_file = DuckDB(db).measure(REREAD).is_exactly(DuckDB(db).measure(table.source))
    return None if is_lost_in_the_file else f"select * from {REREAD}"


def _fail_to_load(baseline: Baseline, change: Change, trial: Trial, message: str) -> None:
    trial.runs[min(baseline.ids_of(change.inputs[:1]))] = NodeRun("error", message=message)
    for node in baseline.reach(change):
        trial.runs[node.id] = NodeRun("skipped")
        if node.is_stored_model:
            trial.row_counts[node.id] = None
