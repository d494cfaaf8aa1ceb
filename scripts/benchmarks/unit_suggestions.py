"""How much of the damage that mutants did unnoticed is noticed with the unit tests that `suggest` writes."""

import shutil
import tempfile
import time
from pathlib import Path

import click

import dyetest
from speed import seconds

_ALL = 10_000


@click.command(help=__doc__)
@click.argument("project", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--shown", default=1.0, show_default=True, help="The share of all mutants that `suggest` is shown.")
def main(project: Path, shown: float) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(project, Path(scratch) / "project", symlinks=True)
        before = dyetest.mutate(copy, max_mutants=_ALL).tried
        started = time.monotonic()
        suggested = dyetest.suggest(copy, unit_tests=True, write=True, max_mutants=round(shown * len(before))).results
        click.echo(f"{len(suggested.suggestions or [])} unit tests in {time.monotonic() - started:.0f} s")
        seconds(copy, "dbt", "build")
        caught = {one.name for one in dyetest.mutate(copy, max_mutants=_ALL).tried if one.outcome == "caught"}
    seen = {one.name for one in suggested.tried}
    for label, is_seen in (("shown", True), ("not shown", False)):
        missed = {
            one.name: one.damage or 0 for one in before if one.outcome == "missed" and (one.name in seen) == is_seen
        }
        if whole := sum(missed.values()):
            share = sum(missed[name] for name in missed.keys() & caught) / whole
            click.echo(f"Of the damage of {len(missed)} missed mutants that it was {label}, {share:.0%} is noticed.")


if __name__ == "__main__":
    main()
