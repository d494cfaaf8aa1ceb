"""The user's real target as the package's macros see it, on any engine."""

from dataclasses import dataclass
from typing import Any

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Warehouse:
    adapter: Any
    manifest: Any

    def call(self, macro: str, **arguments: Any) -> Any:
        return self.adapter.execute_macro(macro, self.manifest, project="dyetest", kwargs=arguments)

    def rows(self, sql: str, *names: str) -> Rows:
        """In the query, `{table}` stands for each of the named relations. No rows unless they all exist."""
        relations = {name.rpartition(".")[2]: self.relation(name) for name in names}
        return list(self.call("fetch", sql=sql.format(**relations))) if all(relations.values()) else []

    def has(self, name: str) -> bool:
        """Whether the package has this model, or this `source.table`, and it is enabled."""
        return self._node(name) is not None

    def relation(self, name: str) -> str | None:
        """Its name in SQL, if it exists in the database too."""
        node = self._node(name)
        exists = node and self.adapter.get_relation(node.database, node.schema, node.identifier)
        return node.relation_name if exists else None

    def test(self, name: str) -> Any:
        """The node of the data test of this name, if there is one."""
        tests = (node for node in self.manifest.nodes.values() if node.resource_type == "test" and node.name == name)
        return next(tests, None)

    def stored_columns(self, test: Any) -> list[str]:
        """Those of the table of its failing rows, which is `test.relation_name`. Empty if it has none."""
        stored = test.should_store_failures and self.adapter.get_relation(test.database, test.schema, test.identifier)
        return [column.name.lower() for column in self.adapter.get_columns_in_relation(stored)] if stored else []

    def parents(self, unique_id: str) -> list[str]:
        return list(self.manifest.nodes[unique_id].depends_on_nodes) if unique_id in self.manifest.nodes else []

    def _node(self, name: str) -> Any:
        return self.manifest.nodes.get(f"model.dyetest.{name}") or self.manifest.sources.get(f"source.dyetest.{name}")
