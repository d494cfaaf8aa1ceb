"""One warm dbt, pointed at one sandbox."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from dbt.adapters.duckdb.environments.local import LocalEnvironment
from dbt.adapters.factory import get_adapter, register_adapter, reset_adapters
from dbt.clients.jinja import get_rendered
from dbt.compilation import Compiler
from dbt.context import providers
from dbt.flags import get_flags
from dbt.mp_context import get_mp_context
from dbt_common.exceptions import DbtBaseException
from dbt_common.invocation import get_invocation_id, reset_invocation_id

from dyetest.common.errors import BuildError, ConfigError, DyetestError, gist
from dyetest.common.options import DbtOptions
from dyetest.common.sql import Connection, quote
from dyetest.databases.base import Database
from dyetest.databases.disturbances import TRIES
from dyetest.dbt import patches
from dyetest.dbt.code import note_code
from dyetest.dbt.graph import Project, UnitTest
from dyetest.dbt.invocation import check_parsed, invoke, load_manifest, save_manifest
from dyetest.dbt.manifest import add_edges, read_project
from dyetest.dbt.target import Target
from dyetest.harness.driver.guard import Guard
from dyetest.harness.driver.jinja_clock import batches_between, jinja_time_held_at
from dyetest.harness.driver.listener import SqlListener, experiment_rules, listening
from dyetest.harness.driver.selection import Selections
from dyetest.harness.driver.unit_tests import WarmUnitTest, draft_test, forget_compiled
from dyetest.harness.model.change import Patch
from dyetest.harness.model.clock import Clock
from dyetest.harness.model.records import NodeRun, Status

_STATUSES: dict[str, Status] = {
    "success": "ok",
    "pass": "ok",
    "no-op": "ok",
    "warn": "warn",
    "fail": "fail",
    "skipped": "skipped",
}
_BUILD = "build --no-use-colors --no-partial-parse --no-fail-fast --no-defer --no-empty --threads 1"


class Dbt:
    def __init__(self, options: DbtOptions, target: Target, folder: Path, guard: Guard) -> None:
        """`folder` holds the sandbox's profiles.yml, and takes dbt's artifacts."""
        self._target, self._folder, self._guard = target, folder, guard
        self._options = replace(options, profiles_dir=folder, profile=target.profile, target=target.name)
        self.saved_manifest = b""
        self.clock, self.edits = Clock(), Patch()
        self._config: Any = None
        self._manifest: Any = None
        self._database: Any = None
        self.overlay: Any = None
        """What `render` reads."""
        self._adapter: Any = None
        self._originals: dict[str, str] = {}
        self._unit_tests: dict[str, WarmUnitTest] = {}

    @property
    def is_loaded(self) -> bool:
        return self._config is not None

    def load(self, saved_manifest: bytes = b"") -> None:
        """Parses the project, or takes the manifest that another worker parsed."""

        def keep(_original: Any, task: Any) -> None:
            self._config, self._manifest = task.config, task.manifest

        self.saved_manifest = saved_manifest
        with patches.BUILD.around(keep):
            check_parsed(self._invoke(), self._target.profile)

    def selections(self, state: Path | None) -> Selections:
        """Use these before `project`, whose edits would count as `state:modified`."""
        self.adapter()
        return Selections(self._config, self._manifest, state)

    def project(self) -> Project:
        flags = get_flags()
        strict = bool(flags.WARN_ERROR or flags.WARN_ERROR_OPTIONS.includes("LogTestResult"))
        read = partial(read_project, self._manifest, self._config, self._target, strict)
        project = self._guard.placed(self._manifest, self._config, read)
        note_code(project, self._manifest, self._config)
        project.nests_arguments = bool(getattr(flags, "require_generic_test_arguments_property", False))
        self.saved_manifest = save_manifest(self._manifest)
        return project

    def follow_edges_of(self, project: Project) -> None:
        add_edges(self._manifest, project)
        self.saved_manifest = save_manifest(self._manifest)

    @contextmanager
    def edited(self, patch: Patch) -> Iterator[None]:
        """While the patch's models have another text, for `build`, `render` and `unit_test` alike."""
        self._originals = {model: self._manifest.nodes[model].raw_code for model in patch.sql}
        self.edits = patch
        for model, text in patch.sql.items():
            self._manifest.nodes[model].raw_code = text.strip()
        try:
            yield
        finally:
            for model, text in self._originals.items():
                self._manifest.nodes[model].raw_code = text
            self.edits, self._originals = Patch(), {}

    @contextmanager
    def at(self, clock: Clock) -> Iterator[None]:
        """Builds meanwhile see another time, or other random numbers."""
        usual, self.clock = self.clock, clock
        try:
            yield
        finally:
            usual.uses_chance |= clock.uses_chance
            self.clock = usual

    def connect(self) -> Connection:
        """The sandbox's databases, opened as the profile says. dbt builds in this same instance."""
        self._database = self._database or LocalEnvironment(self._config.credentials)
        return _cursor(self._database)

    def disconnect(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def connect_overlay(self, name: str = "overlay") -> Connection:
        """Empty catalogs in memory with the names and settings of the real ones. `render` reads these."""
        credentials = self._config.credentials
        catalogs = list(self._target.catalogs)
        foreign = [entry for entry in credentials.attach or [] if entry.alias not in catalogs]
        options = credentials.config_options | {
            "temp_directory": credentials.config_options["temp_directory"] + f"-{name}"
        }
        in_memory = copy.copy(credentials)
        in_memory.path, in_memory.attach, in_memory.config_options = ":memory:", foreign, options
        instance = LocalEnvironment.initialize_db(in_memory)
        for catalog in catalogs:
            if catalog != "memory":
                instance.execute(f"attach ':memory:' as {quote(catalog)}")
        self.overlay = LocalEnvironment(credentials)
        self.overlay.conn = _InCatalog(instance, self._target.catalog)
        return _cursor(self.overlay)

    def build(self, ids: set[str], after_start_hooks: Callable[[], None] = lambda: None) -> dict[str, NodeRun]:
        """Runs exactly these nodes, between `connect` and `disconnect`. The project's hooks get a record too."""
        disturbances, runs = self._guard.disturbances, dict[str, NodeRun]()
        known = len(disturbances)
        for _ in range(TRIES - 1):
            try:
                runs |= self._build(ids, after_start_hooks)
            except BuildError:
                if not disturbances[known:]:
                    raise
            else:
                ids = {node for node in ids & runs.keys() if runs[node].status in ("error", "skipped")}
                # Such a model may have added its rows before it was disturbed.
                adds_rows = any(runs[node].status == "error" and self._adds_rows(node) for node in ids)
                if not (disturbances[known:] and ids) or adds_rows:
                    return runs
            del disturbances[known:]
        return runs | self._build(ids, after_start_hooks)

    def _adds_rows(self, node_id: str) -> bool:
        node = self._manifest.nodes.get(node_id)
        return bool(node) and node.config.materialized not in ("table", "view", "seed", "test", "ephemeral")

    def _build(self, ids: set[str], after_start_hooks: Callable[[], None]) -> dict[str, NodeRun]:
        if not ids:
            return {}  # dbt would warn that there is nothing to do, and under `warn_error` stop.
        listener = SqlListener(self._guard, self.clock)
        patches.DUCKDB_INSTANCE.set(self._database)
        with experiment_rules(listener, ids, after_start_hooks):
            outcome = self._invoke()
        if outcome.exception:
            raise BuildError(f"dbt stopped: {gist(outcome.exception)}")
        for result in outcome.result.results:
            node, status = result.node, _STATUSES.get(result.status.value, "error")
            is_hook = node.resource_type.value == "operation"
            if is_hook and status != "error":
                continue
            run = listener.runs[
                next(tag for tag in node.tags if tag.startswith("on-run-")) if is_hook else node.unique_id
            ]
            run.status, run.failures = status, result.failures or 0
            run.message = gist(result.message) if status == "error" else ""
            run.sql = self.clock.held(getattr(node, "compiled_code", None) or "")
            run.script = run.script if self._adds_rows(node.unique_id) else []
            run.invocation_id = get_invocation_id()
            run.has_header = bool(node.config.get("sql_header"))
        return {node_id: run for node_id, run in listener.runs.items() if node_id}

    def begin_invocation(self) -> None:
        """What is rendered from now on sees another `invocation_id`."""
        reset_invocation_id()

    def render(self, node_id: str, ephemerals: set[str]) -> NodeRun:
        """Compiles one node against the overlay. The record has its ephemeral models' compile_queries too."""
        adapter = self.adapter()
        patches.DUCKDB_INSTANCE.set(self.overlay)
        adapter.cache.clear()
        for stale in [node_id, *ephemerals]:
            forget_compiled(self._manifest.nodes[stale])
        listener, run = SqlListener(self._guard, self.clock), NodeRun()
        try:
            with listening(listener), jinja_time_held_at(self.clock.now), adapter.connection_named(node_id):
                node = Compiler(self._config).compile_node(
                    self._manifest.nodes[node_id], self._manifest, {}, write=False
                )
            run.sql = self.clock.held(node.compiled_code)
        except Exception as error:  # dbt too turns any exception from a macro into the node's error.
            run.status, run.message = "error", gist(error if isinstance(error, DbtBaseException) else repr(error))
        run.compile_queries = [query for heard in listener.runs.values() for query in heard.compile_queries]
        return run

    def unit_test(self, db: Database, test: UnitTest, in_overlay: bool) -> NodeRun:
        """Its fixtures take their types from the model's parents in `db`."""
        adapter, code = self.adapter(), self._manifest.nodes[test.model].raw_code
        patches.DUCKDB_INSTANCE.set(self.overlay if in_overlay else self._database)
        adapter.cache.clear()
        listener = SqlListener(self._guard, self.clock, node=test.id, phase="execute")
        try:
            with listening(listener), jinja_time_held_at(self.clock.now), adapter.connection_named(test.id):
                # An edit of a model leaves its parents, and so the fixtures, as they are.
                is_edited = test.model in self._originals
                warm = self._unit_tests.get(test.id) if is_edited else None
                warm = warm or WarmUnitTest(self._config, adapter, self._manifest, test.id)
                if is_edited:
                    self._unit_tests[test.id] = warm
                is_quick = is_edited and in_overlay
                passes = warm.passes_like(db, self.clock, code, self._originals[test.model]) if is_quick else None
                return NodeRun("ok" if (warm.passes(code) if passes is None else passes) else "fail")
        except DyetestError:
            raise
        except Exception as error:  # As in `render`.
            return NodeRun("error", message=gist(error if isinstance(error, DbtBaseException) else repr(error)))

    def render_on_fixtures(
        self, model: str, texts: Sequence[str], fixtures: Mapping[str, str], macros: Mapping[str, object]
    ) -> list[str]:
        """Texts of a model as a unit test compiles them, with these macros overridden. Nothing if one can't be."""
        adapter, draft = self.adapter(), draft_test(self._manifest.nodes[model], fixtures, macros)
        patches.DUCKDB_INSTANCE.set(self.overlay)
        listener = SqlListener(self._guard, self.clock, node=draft.unique_id, phase="render")
        self._manifest.unit_tests[draft.unique_id] = draft
        try:
            with listening(listener), jinja_time_held_at(self.clock.now), adapter.connection_named(draft.unique_id):
                warm = WarmUnitTest(self._config, adapter, self._manifest, draft.unique_id)
                return [warm.compiled(text) for text in texts]
        except DbtBaseException:
            return []
        finally:
            del self._manifest.unit_tests[draft.unique_id]

    def macros_of(self, model: str) -> list[str]:
        """Those that its own file calls, each as `package.name`."""
        return [name.removeprefix("macro.") for name in self._manifest.nodes[model].depends_on.macros]

    def render_for_source(self, source_id: str, template: str) -> NodeRun:
        """Renders a `loaded_at_query` as `dbt source freshness` does."""
        adapter, source = self.adapter(), self._manifest.sources[source_id]
        patches.DUCKDB_INSTANCE.set(self._database)
        listener = SqlListener(self._guard, self.clock, node=source_id, phase="render")
        run = listener.runs[source_id]
        try:
            with listening(listener), jinja_time_held_at(self.clock.now), adapter.connection_named(source_id):
                context = providers.SourceContext(
                    source, self._config, self._manifest, providers.RuntimeProvider(), None
                )
                run.sql = get_rendered(template, context.to_dict(), source)
        except Exception as error:  # As in `render`.
            run.status, run.message = "error", gist(error if isinstance(error, DbtBaseException) else repr(error))
        return run

    def _invoke(self) -> Any:
        self._adapter, self._unit_tests = None, {}
        with jinja_time_held_at(self.clock.now), batches_between(*self.clock.event_times):
            return invoke(_BUILD.split(), self._options, self._folder, self._edited_manifest())

    def _edited_manifest(self) -> bytes:
        if not self.edits.sql:
            return self.saved_manifest
        manifest = load_manifest(self.saved_manifest)
        for model in self.edits.sql:
            manifest.nodes[model].raw_code = self._manifest.nodes[model].raw_code
        for model, key in self.edits.unique_keys.items():
            manifest.nodes[model].config.unique_key = list(key)
        return save_manifest(manifest)

    def adapter(self) -> Any:
        if self._adapter is None:
            reset_adapters()
            register_adapter(self._config, get_mp_context())
            self._adapter = get_adapter(self._config)
            self._adapter.set_macro_context_generator(providers.generate_runtime_macro_context)
            self._adapter.set_macro_resolver(self._manifest)
        return self._adapter


class _InCatalog:
    """A DuckDB instance whose cursors start in the project's catalog."""

    def __init__(self, instance: Connection, catalog: str) -> None:
        self._instance, self._catalog = instance, catalog

    def cursor(self) -> Connection:
        return self._instance.cursor().execute(f"use {quote(self._catalog)}.main")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._instance, name)


def _cursor(environment: Any) -> Connection:
    try:
        cursor: Connection = environment.handle().cursor()._cursor
    except Exception as error:  # DuckDB, a plugin and fsspec each have errors of their own.
        raise ConfigError(f"Can't open the database as the profile describes it: {gist(error)}") from None
    return cursor
