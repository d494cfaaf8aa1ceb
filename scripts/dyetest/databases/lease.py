"""What the process that leads a run must do for its scratch schemas. It has no dbt."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

NEVER_IDLE = "set idle_session_timeout = 0; "
"""A connection waits for as long as a build takes. PostgreSQL has the setting since version 14."""


@dataclass(frozen=True)
class Lease:
    is_exclusive: bool = False
    """Whether only one process at a time can use the database."""
    lock: int | None = None
    """On PostgreSQL, a shared advisory lock, which the server lets go of when its holder dies."""
    login: dict[str, Any] = field(default_factory=dict, repr=False)

    @contextmanager
    def held(self) -> Iterator[None]:
        """The workers hold the lock too, but there is a moment without one when a worker is replaced."""
        with ExitStack() as opened:
            if self.lock is not None:
                import psycopg2

                with suppress(psycopg2.Error):  # The role may have no connection to spare.
                    connection = opened.enter_context(closing(psycopg2.connect(**self.login)))
                    connection.autocommit = True
                    connection.cursor().execute(f"select pg_advisory_lock_shared({self.lock})")
                    connection.cursor().execute(NEVER_IDLE)
            yield
