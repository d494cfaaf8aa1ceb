"""dbt's groups as the owners of nodes."""

from typing import Any

from dyetest.dbt.graph import Node, Owner


def assign_owners(nodes: list[Node], manifest: Any, project_name: str) -> None:
    # dbt knows a group by its name alone, and a package may use the same name as the project.
    groups = sorted(manifest.groups.values(), key=lambda group: group.package_name == project_name)
    owners = {group.name: _owner(group) for group in groups}
    for node in nodes:
        if own := manifest.nodes.get(node.id):
            node.owner = owners.get(own.config.get("group") or own.group)


def _owner(group: Any) -> Owner:
    names = (group.config.meta or {}).get("can_read")
    names = [names] if isinstance(names, str) else names
    return Owner(group.name, frozenset(map(str, names)) if isinstance(names, list) else None)
