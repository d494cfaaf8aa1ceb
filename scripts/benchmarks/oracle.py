"""Holds a sweep's verdicts against real dbt builds of an edited copy of the project. Exits with 1 if any differs.

The project needs its own profiles.yml with one DuckDB file, and must read and write only inside its folder.
"""

import sys
import tempfile
from importlib import import_module
from pathlib import Path

import click

sys.path.append(str(Path(__file__).parents[1] / "tests" / "oracle"))
agreement, forks, builds, patched = map(import_module, ("agreement", "forked_dbt", "real_builds", "patched_builds"))


@click.command(help=__doc__)
@click.argument("project", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("faults", type=click.IntRange(min=1), default=30)
@click.option("--seed", default=1, show_default=True)
@click.option("--mutants", is_flag=True, help="Try that many mutants instead.")
def main(project: Path, faults: int, seed: int, mutants: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch, forks.forked_dbt() as dbt:
        try:
            oracle, out = (
                (patched.PatchOracle if mutants else builds.Oracle)(dbt, project, Path(scratch)),
                Path(scratch, "out"),
            )
            if mutants:
                results = agreement.mutated(project, out, "--no-next-batch", "--max-mutants", faults, "--seed", seed)
            else:
                results = agreement.graded(project, out, "--sweep", "--max-faults", faults, "--seed", seed)
        except (OSError, RuntimeError, ValueError) as error:
            raise click.ClickException(str(error)) from None
        found = agreement.compare(oracle, results)
    click.echo(found)
    sys.exit(bool(found.disagreements))


if __name__ == "__main__":
    main()
