"""dbt's selectors and selection syntax, resolved to node ids."""

import re
from pathlib import Path
from typing import Any

from dbt.artifacts.schemas.manifest import WritableManifest
from dbt.compilation import Linker
from dbt.contracts.graph.manifest import Manifest
from dbt.contracts.state import PreviousState
from dbt.graph import Graph, NodeSelector, parse_difference
from dbt_common.events.contextvars import task_contextvars
from dbt_common.exceptions import DbtBaseException

from dyetest.common.errors import BuildError, ConfigError, gist, unknown


class Selections:
    def __init__(self, config: Any, manifest: Any, state: Path | None) -> None:
        self._config, self._manifest = config, manifest
        linker = Linker()
        try:
            linker.link_graph(manifest)
        except (RuntimeError, DbtBaseException) as error:
            raise BuildError(f"dbt can't order the project: {gist(error)}") from None
        self._previous = _previous_state(state, config) if state else None
        self._selector = NodeSelector(Graph(linker.graph), manifest, self._previous)

    def resolve(self, text: str, may_be_empty: bool = False) -> set[str]:
        """`text` is the name of a selector, or else what --select takes."""
        named = text in self._config.selectors
        if "state:" in text and not self._previous:
            raise ConfigError(f"'{text}' needs the manifest to compare with. Name its folder with --state.")
        try:
            with task_contextvars(project_root=self._config.project_root):
                spec = self._config.get_selector(text) if named else parse_difference([text], None)
                _allow_empty(spec)
                chosen = set(self._selector.filter_selection(self._selector.select_nodes(spec)[0]))
        except DbtBaseException as error:
            raise ConfigError(f"dbt can't select '{text}': {gist(error)}") from None
        if not (chosen or named or may_be_empty):
            raise ConfigError(unknown("selector", text, self._choices()))
        return chosen

    def by_default(self) -> set[str] | None:
        """What a bare `dbt build` selects. None for everything."""
        name = self._config.get_default_selector_name()
        return self.resolve(name) if name else None

    def is_a_name(self, text: str) -> bool:
        return text not in self._config.selectors and not re.search(r"[:+@*/, ]", text)

    def read_by_removed_tests(self) -> set[str]:
        if not self._previous:
            return set()
        before = self._previous.manifest.nodes
        removed = [node for node_id, node in before.items() if node_id not in self._manifest.nodes]
        return {parent for node in removed if node.resource_type.value == "test" for parent in node.depends_on.nodes}

    def _choices(self) -> set[str]:
        nodes = self._manifest.nodes.values()
        names = {node.name for node in nodes if node.resource_type.value in ("model", "seed", "snapshot")}
        return {*self._config.selectors, *names, *(f"tag:{tag}" for node in nodes for tag in node.tags)}


def _allow_empty(spec: Any) -> None:
    """dbt warns of a part that selects nothing, and under `warn_error` stops there."""
    spec.expect_exists = False
    for part in getattr(spec, "components", []):
        _allow_empty(part)


def _previous_state(state: Path, config: Any) -> Any:
    file = state / "manifest.json"
    if not file.is_file():
        raise ConfigError(f"--state needs a folder with a manifest.json, and {state} has none.")
    # Only the manifest is read: run results beside it may be of any dbt version.
    previous = PreviousState(state / "nothing", Path(config.target_path), Path(config.project_root))
    try:
        previous.manifest = Manifest.from_writable_manifest(WritableManifest.read_and_check_versions(str(file)))
    except Exception as error:  # Whatever is wrong with the file, the way out is the same.
        raise ConfigError(f"Can't read {file}: {gist(error)} Write it again with `dbt parse`.") from None
    return previous
