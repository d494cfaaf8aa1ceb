"""A second clean build, on a sample, in a copy of the first."""

from dataclasses import replace

from dyetest.harness.backends.duckdb.clean_build import freeze
from dyetest.harness.backends.duckdb.engine import DuckDBEngine
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.model.baseline import Baseline, SandboxDir
from dyetest.harness.model.plans import Request
from dyetest.harness.sampling.draw import draw_sample
from dyetest.harness.sampling.limits import note_failures, start_from


def build_sample(dbt: Dbt, sandbox: SandboxDir, whole: Baseline, request: Request) -> Baseline:
    engine = DuckDBEngine(dbt, sandbox, whole)
    with engine.opened() as db:

        def store(name: str, select: str) -> str:
            db.fetch(f"create or replace temp table dyetest_{name} as {select}")
            return f"temp.dyetest_{name}"

        with engine.clean_attached(db):
            sources = {name: table.source for name, table in whole.tables.items()}
            sample, drawn = draw_sample(db, whole, request, sources, store)
        baseline = engine.baseline = start_from(whole, sample)
        baseline.runs |= engine.build(db, {name: f"select * from {table}" for name, table in drawn.items()})
    note_failures(baseline)
    baseline = replace(baseline, sandbox=SandboxDir(whole.sandbox.root.with_name("clean-sample")))
    freeze(dbt, sandbox, baseline)
    return baseline
