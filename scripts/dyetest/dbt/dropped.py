"""The tests that dbt drops while it parses, with no more than a warning."""

from collections.abc import Iterator
from typing import Any

from dyetest.dbt.graph import DroppedTest


def dropped_tests(manifest: Any, project_name: str) -> Iterator[DroppedTest]:
    """One that the user disabled is not among the nodes. One that reads what the user disabled is no news either."""
    for node in manifest.nodes.values():
        if node.resource_type.value != "test" or node.config.enabled:
            continue
        place = project_name, node.package_name
        targets = {
            f"a node named '{ref.name}'": manifest.resolve_ref(node, ref.name, ref.package, ref.version, *place)
            for ref in node.refs
        } | {
            f"a source named '{source}.{table}'": manifest.resolve_source(source, table, *place)
            for source, table in node.sources
        }
        if missing := next((name for name, target in targets.items() if target is None), None):
            reason = f"dbt drops it, as it depends on {missing} which was not found ({node.original_file_path})"
            yield DroppedTest(node.name, reason, frozenset(node.depends_on_nodes))
