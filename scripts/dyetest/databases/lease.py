"""What the process that leads a run must know and do for its schemas. It has no dbt."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Lease:
    is_exclusive: bool = False
    """Whether only one process at a time can use the database."""

    @contextmanager
    def held(self) -> Iterator[None]:
        yield


@dataclass(frozen=True)
class PostgresLease(Lease):
    """A shared advisory lock, which the server lets go of when its holder dies, on whatever machine."""

    run: str = ""
    login: dict[str, Any] = field(default_factory=dict, repr=False)

    @contextmanager
    def held(self) -> Iterator[None]:
        """The workers hold the lock too, but there is a moment without one when a worker is replaced."""
        import psycopg2

        connection = None
        with suppress(psycopg2.Error):  # The role may have no connection to spare.
            connection = psycopg2.connect(**self.login)
            connection.autocommit = True
            connection.cursor().execute(f"select pg_advisory_lock_shared({lock_key(self.run)})")
        if connection is None:
            yield
        else:
            with closing(connection):
                yield


def lock_key(run: str) -> int:
    return int(run, 16)
