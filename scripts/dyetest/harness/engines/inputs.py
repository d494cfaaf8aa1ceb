"""The changed inputs of a fault or a benign change, as both engines inject them."""

import duckdb

from dyetest.common.errors import gist
from dyetest.common.sql import Connection, columns_of, family, find_column
from dyetest.databases.duckdb import DuckDB
from dyetest.harness.engines.csv_sources import REREAD, as_read
from dyetest.harness.engines.seeds import as_seeded
from dyetest.harness.faults.cascade import children_left
from dyetest.harness.faults.corrupt import corrupt
from dyetest.harness.faults.rows import ChosenRows
from dyetest.harness.faults.values import VALUES
from dyetest.harness.model.baseline import Baseline, Table
from dyetest.harness.model.config import Fault
from dyetest.harness.model.loaders import ReadOnDemand, SeedLoader
from dyetest.harness.model.records import Benign, NodeRun, Trial


def changed_inputs(db: Connection, baseline: Baseline, change: Fault | Benign, trial: Trial) -> dict[str, str]:
    """The SELECT that makes each changed input, by input name. With none, the trial says why and is complete."""
    if isinstance(change, Benign):
        # Not through the loader: rows that we made up must not change a guessed type, and so raise a false alarm.
        trial.rows = change.rows
        return change.selects if change.rows else {}
    name = baseline.scope.aliases[change.input]
    corruption = corrupt(db, baseline.tables[name], change, baseline.tables)
    trial.sql = corruption.select
    if not corruption.rows:
        chosen = ChosenRows(db, baseline.tables[name], change.where, baseline.tables).tally()[0]
        trial.note = (
            f"none of the {chosen:,} chosen rows has a value that this changes" if chosen else "no row was chosen"
        )
        return {}
    trial.rows = corruption.rows
    try:
        select = _as_loaded(db, baseline.tables[name], change, corruption.select)
    except (duckdb.OutOfMemoryException, duckdb.FatalException, duckdb.IOException):
        raise
    except duckdb.Error as error:
        _fail_to_load(baseline, change, trial, gist(error))
        return {}
    if select is None:
        trial.rows, trial.note = 0, "a CSV file with this fault is read just like the clean one"
        return {}
    return {name: select} | children_left(baseline.tables, name, corruption.select, change.links)


def _as_loaded(db: Connection, table: Table, fault: Fault, select: str) -> str | None:
    """The input once the user's loader has read the edited file. None if that is the clean table."""
    if table.loader is None or fault.kind == "duplicate_rows":
        return select
    edits_values = fault.kind in VALUES or fault.kind in ("freeze", "swap_columns", "retype")
    named = [find_column(table.columns, name) or name for name in fault.columns]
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


def _fail_to_load(baseline: Baseline, fault: Fault, trial: Trial, message: str) -> None:
    roots = baseline.roots_of(fault)
    trial.runs[min(baseline.inputs_of(fault)[0].ids)] = NodeRun("error", message=message)
    for node in baseline.reach(roots):
        trial.runs[node.id] = NodeRun("skipped")
        if node.is_stored_model:
            trial.row_counts[node.id] = None
