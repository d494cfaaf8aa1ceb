"""--next-batch: a clean build in two loads, the earlier periods and then the newest."""

from dyetest.dbt_api.session import Dbt
from dyetest.engines import catalog
from dyetest.engines.baseline import Baseline
from dyetest.engines.clean_build import freeze, leave_out_failures
from dyetest.engines.duckdb_dbt import DuckDBEngine
from dyetest.sandbox.site import Site
from dyetest.sql import literal


def build_in_two_loads(dbt: Dbt, site: Site, baseline: Baseline, newest: dict[str, str]) -> None:
    """`newest` holds the condition for each input's newest period. An input with no period is whole in both loads."""
    engine = DuckDBEngine(dbt, site, baseline)
    whole = {name: f"select * from {baseline.tables[name].source}" for name in baseline.topmost_inputs()}
    earlier = {name: f"{select} where ({newest.get(name, 'false')}) is not true" for name, select in whole.items()}
    with engine.opened() as db:
        first = engine.build(db, earlier)
        models = {node: run for node, run in first.items() if node in baseline.project.of_kind("model")}
        leave_out_failures(baseline, models, "on the earlier periods alone")
        stateful = [
            node for node in baseline.project.in_order(models.keys() & baseline.scope.nodes) if node.keeps_state
        ]
        db.local.execute(f"attach {literal(site.database(catalog.KEPT))} as dyetest_keeping")
        for number, node in enumerate(stateful):
            db.local.execute(f"create table dyetest_keeping.earlier_{number} as select * from {node.relation}")
        db.local.execute("detach dyetest_keeping")
        second = engine.build(
            db, {name: whole[name] for name in whole if name in baseline.scope.inputs}, from_nothing=False
        )
        baseline.runs |= second
        leave_out_failures(baseline, second, "on clean data that comes in two loads")
        baseline.earlier = {node.id: f"{catalog.KEPT}.earlier_{number}" for number, node in enumerate(stateful)}
        freeze(dbt, site, baseline)
