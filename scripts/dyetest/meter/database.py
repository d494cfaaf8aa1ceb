"""Opening the meter project's target, which is DuckDB or PostgreSQL."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import duckdb

from dyetest.common.errors import ConfigError, DyetestError, gist
from dyetest.common.versions import meter_project_needs
from dyetest.databases.base import Database
from dyetest.databases.duckdb import OFFLINE, DuckDB, open_file
from dyetest.meter.project import MeterProject


class DatabaseError(DyetestError):
    def __init__(self, error: object) -> None:
        super().__init__(f"The database answered: {gist(error).removeprefix('Server Error: ')}")


@contextmanager
def open_database(project: MeterProject, *, read_only: bool = False) -> Iterator[Database]:
    """On DuckDB, `local` is the project's own database, so make only temporary tables in it."""
    target = project.target
    with ExitStack() as opened:
        db: Database
        if target.get("type") == "duckdb":
            if need := meter_project_needs():
                raise ConfigError(need)
            db = DuckDB(opened.enter_context(closing(open_file(_file(project, read_only), read_only))))
        elif target.get("type") == "postgres":
            try:
                from dyetest.databases.postgres import log_in
            except ImportError:
                raise ConfigError("PostgreSQL needs its driver: pip install 'dyetest[postgres]'.") from None
            db = server = log_in(target, opened.enter_context(duckdb.connect(config=OFFLINE)))
            opened.callback(server.close)
            if read_only:
                server.forbid_writes()
        else:
            raise ConfigError(
                f"The target '{target['name']}' is {target.get('type')}, and this command works on DuckDB and "
                "PostgreSQL. Elsewhere, fill the table landing.meter_readings and query the results yourself."
            )
        db.schema = str(target.get("schema") or ("main" if db.dialect == "duckdb" else "public"))
        try:
            yield db
        except duckdb.Error as error:
            raise DatabaseError(error) from None


def _file(project: MeterProject, must_exist: bool) -> Path:
    path = str(project.target.get("path") or ":memory:")
    if path.startswith((":memory:", "md:", "motherduck:", "ducklake:")) or "://" in path:
        raise ConfigError(f"The target '{project.target['name']}' is not a local DuckDB file. Give it a `path`.")
    file = project.options.project_dir / Path(path).expanduser()
    if must_exist and not file.exists():
        raise ConfigError(f"There is no {file} yet. Run `dbt build` in {project.options.project_dir} first.")
    return file
