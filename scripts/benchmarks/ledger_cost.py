"""Times `dbt build` of the sample with its ledger, against the same build without. Run it alone."""

import tempfile
from pathlib import Path

import click

from dyetest.meter.scaffold import write_project
from package_cost import compare
from speed import seconds


@click.command(help=__doc__)
@click.option("--repeats", type=click.IntRange(min=1), default=5, show_default=True, help="The median is printed.")
def main(repeats: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for kept in ("true", "false"):
            write_project(Path(scratch) / kept)

        def build(kept: str, is_first: bool) -> float:
            if is_first:
                (Path(scratch) / kept / "warehouse.duckdb").unlink(missing_ok=True)
            return seconds(Path(scratch) / kept, "dbt", "build", "--vars", f"{{dyetest_ledger: {kept}}}")

        # This leaves dbt its parse cache, so the baseline is the faster kind of build.
        for kept in ("true", "false"):
            build(kept, True)
        compare("an empty database", repeats, lambda: build("true", True), lambda: build("false", True))
        compare("unchanged data", repeats, lambda: build("true", False), lambda: build("false", False))


if __name__ == "__main__":
    main()
