"""What the tests of loading, alerts and export share: an empty warehouse, and ways to fill and read it."""

import shutil
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from dyetest.cli import main
from dyetest.common.options import dbt_options
from dyetest.meter.database import open_database
from dyetest.meter.load.loading import load
from dyetest.meter.project import MeterProject
from dyetest.meter.scaffold import write_project

HEADER = "subscriber,period,region,index,unit\n"


@dataclass
class Landing:
    folder: Path
    target: str = "duckdb"

    @classmethod
    def new(cls, folder, target="duckdb"):
        write_project(folder, empty=True)
        return cls(folder, target)

    def emptied(self, blank):
        """Starts again from a blank warehouse's data and settings, and keeps the macros, which are slow to render."""
        for name in ("warehouse.duckdb", "dyetest.yml", "dbt_project.yml", "models/meter/staging/meter_readings.yml"):
            shutil.copyfile(blank.folder / name, self.folder / name)
        return self

    @property
    def options(self):
        return dbt_options(self.folder, target=self.target)

    def file(self, content, name="readings.csv"):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.folder / name

    def load(self, content, name="readings.csv", **flags):
        return load(self.options, [self.file(content, name)], **flags).files[0]

    def run(self, *arguments):
        place = ["--project-dir", self.folder, "--target", self.target]
        with chdir(self.folder):
            return CliRunner().invoke(main, [str(word) for word in (*arguments, *place)], catch_exceptions=False)

    def query(self, sql):
        with open_database(MeterProject(self.options)) as db:
            return db.fetch(sql)

    def rows(self, columns):
        return self.query(f"select {columns} from landing.meter_readings order by delivery, source_line")

    def configure(self, text):
        (self.folder / "dyetest.yml").write_text(text, encoding="utf-8")

    def edit(self, name, old, new):
        text = (self.folder / name).read_text(encoding="utf-8")
        assert old in text
        (self.folder / name).write_text(text.replace(old, new, 1), encoding="utf-8")

    def add_events(self, numbers, schema="main", owner="metering", message="too high"):
        values = ", ".join(f"({number})" for number in numbers)
        self.query(f"""
            create schema if not exists {schema}_dyetest;
            create table if not exists {schema}_dyetest.event (
                event_id text, kind text, check_name text, dataset text, action text, period text, group_value text,
                metric text, observed float8, expected_low float8, expected_high float8, score float8,
                message text, owner text, recorded_at timestamp
            );
            create table if not exists {schema}_dyetest.event_detail (
                event_id text, cause text, row_count bigint, examples text, resolves text
            );
            insert into {schema}_dyetest.event
            select
                'e' || n, 'anomaly', 'volume', 'meter_readings', 'alert', '2026-07', 'kuzey', 'rows', 90, 35, 45.5,
                'infinity'::float8, '{message}', nullif('{owner}', ''), timestamp '2026-08-01' + n * interval '1 second'
            from (values {values}) as numbers (n)
        """)
