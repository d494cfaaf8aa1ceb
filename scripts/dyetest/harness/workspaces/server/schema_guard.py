"""Stops every statement that dbt would send to a server, unless all that it writes is in scratch schemas."""

import re
from collections.abc import Callable

from sqlglot.errors import SqlglotError

from dyetest.databases.postgres_scratch import harmless
from dyetest.databases.redshift import unbound
from dyetest.databases.statements import Name, dialect_of, name_of, statements, writes_of

_USES = re.compile(r"(^|;|\*/)\s*use\s", re.I | re.M)
_HARMLESS: dict[str, Callable[[str], str]] = {"postgres": harmless, "redshift": unbound}


class OutsideScratch(Exception):
    """The message says what a statement would have written."""


class SchemaGuard:
    def __init__(self, adapter: str) -> None:
        self.adapter, self.dialect = adapter, dialect_of(adapter)
        self.prefix = "\0"
        """Of the schemas that may be written. None may, until it is set."""
        self.private: set[str] = set()
        """Those of them that no other role can read. Rows go into no other."""
        self.owners: dict[Name, set[str]] = {}
        """The nodes that each relation belongs to. A view would pass another node's write on to the clean table."""
        self.session_settings = ""
        """Sent before each query, as dbt connects anew for every node."""
        self._temporary: set[Name] = set()

    def contains(self, relation: str) -> bool:
        try:
            (tokens,) = statements(relation, self.dialect)
        except (SqlglotError, ValueError):
            return False
        return self._is_scratch(name_of(tokens))

    def check(self, sql: str, node: str) -> None:
        if _USES.search(sql):
            self._temporary.clear()  # A bare name may now mean a table of the user's.
        for write in writes_of(sql, self.dialect):
            name = write.name
            if name and write.is_temporary:
                self._temporary.add(name)
            if name is None:
                raise OutsideScratch(f"dyetest can't tell what this writes, so it did not run it: {_head(sql)}")
            if not ((self._is_scratch(name) and name[-2] in self.private) or name in self._temporary):
                raise OutsideScratch(f"dyetest does not let it write outside the scratch schemas: {'.'.join(name)}")
            if node not in self.owners.get(name[-2:], {node}):
                raise OutsideScratch(f"dyetest does not let it write to {name[-1]}, which is another node's")

    def to_send(self, sql: str) -> str:
        """The form in which SQL that has passed `check` goes to the server."""
        settings = self.session_settings if "select" in sql.lower() else ""
        return settings + _HARMLESS.get(self.adapter, str)(sql)

    def _is_scratch(self, name: Name | None) -> bool:
        return name is not None and len(name) in (2, 3) and name[-2].startswith(self.prefix)


def _head(sql: str) -> str:
    return " ".join(sql.split("*/", 1)[-1].split() if sql.lstrip().startswith("/*") else sql.split())[:80]
