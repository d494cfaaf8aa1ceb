"""Redshift, where it differs from any other server."""

from collections.abc import Sequence

from dyetest.common.sql import literal
from dyetest.databases.base import Row
from dyetest.databases.server import Server
from dyetest.databases.statements import name_of, statements, words_of

_UNBOUND = "with no schema binding"


class Redshift(Server):
    def fetch(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        return super().fetch(unbound(sql), parameters)

    def time_zone(self) -> str:
        return str(self.fetch("select current_setting('timezone')")[0][0])

    def _readers(self, schema: str) -> list[str]:
        """The views of privileges show a user only their own. This also counts groups, roles and scoped grants."""
        may_enter = f"has_schema_privilege(usename, {literal(schema)}, 'usage')"
        users = f"select usename from pg_user where not usesuper and usename <> current_user and {may_enter}"
        return sorted(name for (name,) in self.fetch(users))


def unbound(sql: str) -> str:
    """The SQL with no view bound to its tables, as that would stop a loader's `drop table`."""
    for tokens in reversed(statements(sql, "redshift")) if "view" in sql.lower() else ():
        words = words_of(tokens)
        if " ".join(words).startswith(("create view ", "create or replace view ")) and words[-4:] != _UNBOUND.split():
            start, end = words.index("view") + 1, tokens[-1].end + 1
            name = next(part for size in (5, 3, 1) if name_of(part := tokens[start : start + size]))
            # An unbound view is not checked until it is read, and a build must fail where the user's own would.
            check = f"select * from {sql[name[0].start : name[-1].end + 1]} limit 0"
            sql = f"{sql[:end]} {_UNBOUND}; {check}{sql[end:]}"
    return sql
