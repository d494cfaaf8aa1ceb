"""Spark and Databricks, where they differ from any other server."""

from dyetest.common.sql import QueryError
from dyetest.databases.server import Server
from dyetest.harness.engines.hidden_edges import tables_read


class Spark(Server):
    def _read_by_view(self, name: tuple[str, ...]) -> set[tuple[str, ...]]:
        try:
            described = self.fetch(f"describe table extended {'.'.join(map(self.quote, name))}")
        except QueryError:
            return set()
        facts = {fact: value for fact, value, _ in described}
        # A name without a schema means the schema that was in use when the view was made.
        home = facts.get("View Catalog and Namespace", "default").strip("[]").lower().split(".")[-1]
        names = tables_read(facts.get("View Text", ""), self.dialect)
        return {tuple(read) if len(read) > 1 else (home, *read) for read in names}

    def _literal(self, value: str | None) -> str:
        # Spark puts variables into any ${name}, even in a string.
        return super()._literal(value).replace("${", "$\\{")
