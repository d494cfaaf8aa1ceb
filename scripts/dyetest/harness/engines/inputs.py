"""The changed inputs of a fault or a benign change, as both engines inject them."""

from dyetest.common.sql import Connection
from dyetest.harness.engines.csv_sources import as_read_from_csv
from dyetest.harness.faults.corrupt import corrupt
from dyetest.harness.faults.rows import ChosenRows
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import Fault
from dyetest.harness.model.records import Benign, Trial


def changed_inputs(db: Connection, baseline: Baseline, change: Fault | Benign, trial: Trial) -> dict[str, str]:
    """The SELECT that makes each changed input, by input name. Notes it and its rows in the trial."""
    if isinstance(change, Benign):
        trial.rows = change.rows
        return change.selects
    name = baseline.scope.aliases[change.input]
    corruption = corrupt(db, baseline.tables[name], change)
    trial.sql = corruption.select
    if not corruption.rows:
        chosen = ChosenRows(db, baseline.tables[name], change.where).tally()[0]
        trial.note = (
            f"none of the {chosen:,} chosen rows has a value that this changes" if chosen else "no row was chosen"
        )
    elif baseline.tables[name].is_csv:
        corruption = as_read_from_csv(db, baseline.tables[name], corruption)
        trial.note = None if corruption.rows else "a CSV file with this fault is read just like the clean one"
    trial.rows = corruption.rows
    return {name: corruption.select}
