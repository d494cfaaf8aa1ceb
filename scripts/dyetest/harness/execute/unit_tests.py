"""Running the unit tests that other SQL may break, while it is in place."""

from dataclasses import dataclass

from dyetest.databases.base import Database
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.change import Change
from dyetest.harness.model.records import Trial


@dataclass
class UnitTests:
    dbt: Dbt

    def __call__(self, db: Database, baseline: Baseline, change: Change, trial: Trial) -> None:
        """Those of the models below have fixtures in place of the edited one, but in its column types."""
        retyped = {model for model, columns in trial.columns.items() if columns != baseline.contents[model].columns}
        for test in change.unit_tests:
            is_reached = test.model in change.models or baseline.project.nodes[test.model].parents & retyped
            # A model that raises an error by itself needs no test to be noticed.
            is_run = is_reached and test.model not in trial.runs
            if is_run and self.dbt.unit_test(db, test, in_overlay=trial.engine != "dbt").status != "ok":
                trial.failed_unit_tests.add(test.id)
