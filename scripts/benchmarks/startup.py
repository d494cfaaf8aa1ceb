"""The time to the first fault on a generated project of many models, against one `dbt build`. Run it alone."""

import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import click

import dyetest
from dyetest.common.yaml_files import dump_yaml
from speed import seconds

SEEDS = 10
ROWS = 200


def write_chains(folder: Path, models: int, joins_seeds: bool = False) -> None:
    """Each seed starts a chain of models. Every fifth is a table that joins the next chain, and each has a test.

    Two chains that join each other square a duplicated row each time. `joins_seeds` joins only the other's seed."""
    files = {
        "dbt_project.yml": dump_yaml({"name": "chains", "profile": "chains"}),
        "profiles.yml": dump_yaml(
            {"chains": {"target": "dev", "outputs": {"dev": {"type": "duckdb", "path": "chains.duckdb"}}}}
        ),
    }
    rows = "".join(f"{row},2026-01-{1 + row % 28:02d},{row * 37 % 101}\n" for row in range(ROWS))
    files |= {f"seeds/step_{seed}.csv": f"id,day,amount\n{rows}" for seed in range(SEEDS)}
    described = []
    for step in range(SEEDS, SEEDS + models):
        sql = f"select id, own.day, own.amount + 1 as amount from {{{{ ref('step_{step - SEEDS}') }}}} as own"
        if step // SEEDS % 5 == 0:
            other = f"step_{(step % SEEDS if joins_seeds else step - SEEDS) ^ 1}"
            sql += f" inner join {{{{ ref('{other}') }}}} as other using (id)\n{{{{ config(materialized='table') }}}}"
        files[f"models/step_{step}.sql"] = sql
        column = {"name": "id", "data_tests": ["unique" if step // SEEDS % 2 else "not_null"]}
        described.append({"name": f"step_{step}", "columns": [column]})
    files["models/steps.yml"] = dump_yaml({"models": described})
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def seconds_to_first_fault(folder: Path) -> float:
    started = time.monotonic()
    waits: list[float] = []

    def stop_at_the_first_fault(progress: dyetest.Progress) -> None:
        if progress.step == "Injecting":
            waits.append(time.monotonic() - started)
            raise KeyboardInterrupt

    with suppress(dyetest.Interrupted):
        dyetest.run(folder, cache=False, on_progress=stop_at_the_first_fault)
    return waits[0]


@click.command(help=__doc__)
@click.option("--models", type=click.IntRange(min=SEEDS), default=500, show_default=True)
@click.option("--builds", default=3, show_default=True, help="How many builds the baseline is the median of.")
def main(models: int, builds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_chains(folder, models)
        ours = seconds_to_first_fault(folder)
        cold = seconds(folder, "dbt", "build")
        warm = median(seconds(folder, "dbt", "build") for _ in range(builds))
    click.echo(f"The first fault starts after {ours:.1f} s.")
    click.echo(f"dbt build takes {cold:.1f} s ({ours / cold:.2f}×).")
    click.echo(f"With its parse cache it takes {warm:.1f} s ({ours / warm:.2f}×).")


if __name__ == "__main__":
    main()
