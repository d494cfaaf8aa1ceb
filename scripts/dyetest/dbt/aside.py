"""Building a project's models in a schema of their own, whatever schemas and hooks the project configures."""

from pathlib import Path

from dyetest.common.options import DbtOptions
from dyetest.dbt.commands import DbtCommands
from dyetest.dbt.invocation import load_manifest, save_manifest

_IN_THE_DATABASE = ("view", "table", "incremental", "ephemeral", "seed")


class DbtAside(DbtCommands):
    def __init__(self, options: DbtOptions, artifacts: Path) -> None:
        super().__init__(options, artifacts)
        nodes = load_manifest(self._manifest).nodes.values()
        self.relations = {node.name: (node.schema, node.alias) for node in nodes if node.resource_type == "model"}
        """Each model's schema and table in a plain build."""

    def build_in(self, schema: str, database_of: str, *selection: str) -> dict[str, tuple[str, str]]:
        """Models and seeds alone, in the database of the model `database_of`."""
        manifest = load_manifest(self._manifest)
        database = next(node.database for node in manifest.nodes.values() if node.name == database_of)
        for node in list(manifest.nodes.values()):
            if node.resource_type == "operation":
                del manifest.nodes[node.unique_id]
            elif node.resource_type in ("model", "seed"):
                node.database, node.schema = database, schema
                # A hook, a grant or a materialization of the user's could publish what is only being tried.
                node.config.pre_hook, node.config.post_hook, node.config.grants = [], [], {}
                if node.config.materialized not in _IN_THE_DATABASE:
                    node.config.materialized = "table"
        self._manifest = save_manifest(manifest)
        return self.build("--select", *selection, "--resource-type", "model", "--resource-type", "seed")
