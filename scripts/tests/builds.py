"""A warehouse on the landing table that tests fill with files and build with real dbt, parsed once."""

import json
from dataclasses import dataclass, field
from decimal import Decimal

import duckdb

from deliveries import Landing
from dyetest.dbt.commands import DbtCommands
from dyetest.meter.load.loading import load
from support import ROOT

SAMPLE = f"read_csv('{ROOT / 'seeds/sample_readings.csv'}')"
JULY = "period = '2026-07'"
STAGES = [
    "stg_readings_screened",
    "stg_readings_quarantined",
    "int_readings_deduped",
    "fct_consumption",
    "fct_region_summary",
    "rpt_region_mean",
    "rpt_region_month",
    "quarantine",
]
CAMBRIDGE_MEANS = [("electricity", Decimal("6764779.24")), ("gas", Decimal("956357.08"))]
WITHOUT_LEDGER = {"dyetest_ledger": False}


@dataclass
class Warehouse(Landing):
    vars: dict = field(default_factory=dict)
    _dbt: DbtCommands | None = None

    @property
    def options(self):
        options = super().options
        options.vars.update(self.vars)
        return options

    @property
    def dbt(self):
        self._dbt = self._dbt or DbtCommands(self.options)
        return self._dbt

    @property
    def schema(self):
        return "main" if self.target == "duckdb" else "meter"

    def write(self, name, select):
        duckdb.connect().execute(f"copy ({select}) to '{self.folder / name}'")
        return self.folder / name

    def deliver(self, name, select):
        return load(self.options, [self.write(name, select)]).files[0]

    def build(self, *arguments, **vars):
        """The nodes that did not simply succeed, with their status. Unit tests run in a bare build elsewhere."""
        results = self.dbt.build("--exclude-resource-type", "unit_test", *arguments, vars=vars)
        self.messages = {name: message for name, (_, message) in results.items()}
        return {name: status for name, (status, _) in results.items() if status not in ("success", "pass", "no-op")}

    def build_halting(self, *arguments):
        """Leaves out the checks that only alert, which can stop nothing."""
        return self.build("--exclude", "config.severity:warn", *arguments)

    def add_check(self, text, before="      - is_number_column:"):
        self.edit("models/meter/staging/meter_readings.yml", before, f"      - {text}\n{before}")
        self._dbt = None

    def halt_on_duplicates(self):
        """As a team may choose to. It gives a test a halt that a file can cause."""
        file = "models/meter/staging/meter_readings.yml"
        self.edit(file, "halt.\n            severity: \"{{ 'warn'", "halt.\n            severity: \"{{ 'error'")
        self.edit(file, "{{ {'action': 'quarantine'", "{{ {'action': 'halt'")
        self._dbt = None

    def table(self, name, columns="*", where="true"):
        return sorted(self.query(f"select {columns} from {self.schema}.{name} where {where}"), key=repr)

    def ledger(self, name, columns="*", where="true"):
        return sorted(self.query(f"select {columns} from {self.schema}_dyetest.{name} where {where}"), key=repr)

    def json(self, *arguments):
        done = self.run(*arguments, "--json", "--vars", json.dumps(self.vars))
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout)


def failed(statuses):
    return sorted(name for name, status in statuses.items() if status in ("fail", "error"))
