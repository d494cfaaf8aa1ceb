"""The time of `dyetest review` for one edited model, and of a repeated run, against one `dbt build`. Run it alone."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from statistics import median

import click

from speed import seconds
from startup import write_chains

GENERATED_EDIT = ("models/step_260.sql", "own.amount + 1", "own.amount + 2")


def commit_all(folder: Path) -> None:
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    for command in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "The base"]):
        subprocess.run(["git", *identity, *command], cwd=folder, check=True)


@click.command()
@click.argument("repository", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--project-dir", default=".", help="The dbt project's folder in the repository.")
@click.option("--edit", nargs=3, default=GENERATED_EDIT, metavar="FILE OLD NEW", help="The change to review.")
@click.option("--builds", default=3, show_default=True, help="How many builds the baseline is the median of.")
def main(repository: Path | None, project_dir: str, edit: tuple[str, str, str], builds: int) -> None:
    """Measure a copy of the git REPOSITORY, or a generated project of 300 models."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / "repository"
        if repository:
            shutil.copytree(repository, copy, symlinks=True)
        else:
            copy.mkdir()
            write_chains(copy, 300, joins_seeds=True)
            commit_all(copy)
        project, (name, old, new) = copy / project_dir, edit
        shutil.rmtree(project / "target/dyetest", ignore_errors=True)
        # This also leaves dbt its parse cache, so the baseline is the faster kind of build.
        seconds(project, "dbt", "seed")
        build = median(seconds(project, "dbt", "build") for _ in range(builds))
        if old not in (text := (copy / name).read_text()):
            raise click.ClickException(f"{name} does not hold {old}.")
        (copy / name).write_text(text.replace(old, new))
        click.echo(f"dbt build takes {build:.1f} s.")
        for command in (["review", "--base", "HEAD"], ["run"]):
            out = ["--out", Path(scratch) / command[0]]
            cold, again = (seconds(project, "dyetest", *command, *out) for _ in range(2))
            click.echo(
                f"{command[0]}: {cold:.1f} s from cold ({cold / build:.1f} builds), and {again:.1f} s again "
                f"({again / build:.1f} builds, or {again / cold:.2f} of the first)."
            )


if __name__ == "__main__":
    main()
