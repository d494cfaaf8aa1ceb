"""A sweep of a chain of views, against the same chain as tables. Run it alone."""

import json
import tempfile
from pathlib import Path

import click
import duckdb

from dyetest.common.yaml_files import dump_yaml
from speed import seconds

ORDERS = """
    create table orders as
    select
        n as id, n % 100 as customer_id, n * 7 % 1000 / 10 as amount,
        date '2025-01-01' + cast(n % 365 as integer) as ordered_on, ['Placed', 'Paid', 'Sent'][n % 3 + 1] as status
    from range(5000) as numbers (n)
"""
STEP = "select id, customer_id, amount + 1 as amount, ordered_on, lower(status) as status from {{{{ {} }}}}"


def write_chain(folder: Path, models: int, materialized: str, filters: bool) -> None:
    """Each model computes two columns from the one before, and has a test."""
    output = {"type": "duckdb", "path": "chain.duckdb"}
    tested = [{"name": f"step_{at}", "columns": [{"name": "id", "data_tests": ["not_null"]}]} for at in range(models)]
    files = {
        "dbt_project.yml": dump_yaml({"name": "chain", "profile": "chain", "models": {"+materialized": materialized}}),
        "profiles.yml": dump_yaml({"chain": {"target": "dev", "outputs": {"dev": output}}}),
        "models/steps.yml": dump_yaml(
            {"sources": [{"name": "main", "tables": [{"name": "orders"}]}], "models": tested}
        ),
    }
    for at in range(models):
        parent = f"ref('step_{at - 1}')" if at else "source('main', 'orders')"
        files[f"models/step_{at}.sql"] = STEP.format(parent) + (f" where id is distinct from {at}" if filters else "")
    (folder / "models").mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    with duckdb.connect(folder / "chain.duckdb") as db:
        db.execute(ORDERS)


@click.command(help=__doc__)
@click.option("--models", default=40, show_default=True)
@click.option("--faults", default=150, show_default=True)
@click.option("--filters", is_flag=True, help="Give each model a WHERE, so that no table can stand in for a view.")
def main(models: int, faults: int, filters: bool) -> None:
    times = {}
    for materialized in ("table", "view"):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_chain(folder, models, materialized, filters)
            times[materialized] = seconds(folder, "dyetest", "run", "--no-cache", "--max-faults", faults)
            tried = json.loads((folder / "target/dyetest/results.json").read_text())["faults"]
        click.echo(f"{models} {materialized}s: {len(tried)} faults in {times[materialized]:.1f} s")
    click.echo(f"The views take {times['view'] / times['table']:.2f}× as long as the tables.")


if __name__ == "__main__":
    main()
