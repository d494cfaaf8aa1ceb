"""What incremental models cost: `dyetest incremental` against `dbt build`, and a sweep in each way. Run it alone."""

import shutil
import tempfile
from pathlib import Path
from statistics import median

import click

from speed import seconds


@click.command(help=__doc__)
@click.argument("project", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--sweep", is_flag=True, help="Also time a default sweep, with and without --no-next-batch.")
def main(project: Path, sweep: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(project, Path(scratch) / "project", symlinks=True)
        # This also leaves dbt its parse cache, so the baseline is the faster kind of build.
        seconds(copy, "dbt", "seed")
        build = median(seconds(copy, "dbt", "build") for _ in range(2))
        check = seconds(copy, "dyetest", "incremental", "--no-cache")
        click.echo(f"dbt build {build:.1f} s; dyetest incremental {check:.1f} s, or {check / build:.1f} builds")
        if sweep:
            loaded, anew = (
                seconds(copy, "dyetest", "run", "--sweep", "--no-cache", flag)
                for flag in ("--next-batch", "--no-next-batch")
            )
            click.echo(f"A sweep takes {loaded:.1f} s, or {loaded / anew:.2f} times as long as from scratch.")


if __name__ == "__main__":
    main()
