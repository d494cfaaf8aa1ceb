"""One unit test, kept warm: its fixtures are compiled once, and dbt's runner is only asked where that is needed."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any

import duckdb
from dbt.artifacts.resources import (
    DependsOn,
    UnitTestFormat,
    UnitTestInputFixture,
    UnitTestOutputFixture,
    UnitTestOverrides,
)
from dbt.clients.jinja import get_rendered
from dbt.compilation import Compiler
from dbt.context.providers import generate_runtime_unit_test_context
from dbt.contracts.graph.nodes import UnitTestDefinition
from dbt.node_types import NodeType
from dbt.task.test import TestRunner
from dbt_common.exceptions import DbtBaseException

from dyetest.databases.base import Database
from dyetest.harness.model.clock import Clock

Rows = list[tuple[Any, ...]]
_LIKE_NULL = ("", "null", "none", "nan")


class WarmUnitTest:
    def __init__(self, config: Any, adapter: Any, manifest: Any, test_id: str) -> None:
        self._config, self._definition = config, manifest.unit_tests[test_id]
        self._runner: Any = TestRunner(config, adapter, self._definition, 1, 1)
        self._own = self._runner.build_unit_test_manifest_from_test(self._definition, manifest)
        self._runner.build_unit_test_manifest_from_test = lambda *_: self._own
        self._node = self._own.nodes[test_id]
        self._context: dict[str, Any] = {}
        self._fixtures, self._checked = "", ""
        self._passing: tuple[str, Rows] | None = None

    def passes(self, code: str) -> bool:
        """With this text for its model, by dbt's own runner."""
        self._reset(code)
        return not self._runner.execute_unit_test(self._definition, self._own)[1].should_error

    def passes_like(self, db: Database, clock: Clock, code: str, passing_code: str) -> bool | None:
        """By the rows that both texts give in the columns that it checks. None where only dbt's runner can tell."""
        with suppress(duckdb.Error, DbtBaseException):
            if not self._context:
                self._prepare(db, clock, passing_code)
            if self._passing:
                (usual, expected), (query, rows) = self._passing, self._run(db, clock, code)
                if Counter(map(repr, rows)) == Counter(map(repr, expected)):
                    return True
                # dbt casts what is expected to the model's types.
                types = [db.columns(f"(\n{one}\n) as dyetest_typed") for one in (query, usual)]
                if types[0] == types[1] and _is_plain([*rows, *expected]) and Counter(rows) != Counter(expected):
                    return False
        return None

    def compiled(self, code: str) -> str:
        """The model's SQL with this text, on the fixtures."""
        if not self._context:
            self._context = generate_runtime_unit_test_context(self._node, self._config, self._own)
            self._reset(code)
            Compiler(self._config).compile_node(self._node, self._own, {}, write=False)
            self._fixtures = ",".join(cte.sql for cte in self._node.extra_ctes)
        fixtures = f"with {self._fixtures}\n" * bool(self._fixtures)
        return f"{fixtures}select * from (\n{get_rendered(code, self._context, self._node)}\n) as dyetest_model"

    def _prepare(self, db: Database, clock: Clock, code: str) -> None:
        rows = self._definition.expect.rows
        expected = {name.lower() for name in rows[0]} if rows and isinstance(rows, list) else None
        columns = db.columns(f"(\n{clock.held(self.compiled(code))}\n) as dyetest_unit")
        self._checked = ", ".join(db.quote(name) for name in columns if expected is None or name.lower() in expected)
        self._passing = self._run(db, clock, code)

    def _run(self, db: Database, clock: Clock, code: str) -> tuple[str, Rows]:
        query = clock.held(f"select {self._checked} from ({self.compiled(code)}) as dyetest_unit")
        return query, list(map(tuple, db.fetch(query)))

    def _reset(self, code: str) -> None:
        self._node.raw_code = code
        forget_compiled(self._node)


def draft_test(model: Any, fixtures: Mapping[str, str], macros: Mapping[str, object]) -> Any:
    """A unit test of a model with no expected rows. `fixtures` has a SELECT for each input, such as ref('orders')."""
    return UnitTestDefinition(
        name="dyetest_draft",
        model=model.name,
        resource_type=NodeType.Unit,
        package_name=model.package_name,
        path=model.path,
        original_file_path=f"{model.original_file_path}.yml",
        unique_id=f"unit_test.{model.package_name}.{model.name}.dyetest_draft",
        fqn=model.fqn,
        given=[UnitTestInputFixture(name, select, UnitTestFormat.SQL) for name, select in fixtures.items()],
        expect=UnitTestOutputFixture([]),
        overrides=UnitTestOverrides(macros=dict(macros)),
        depends_on=DependsOn(nodes=[model.unique_id]),
    )


def _is_plain(rows: Rows) -> bool:
    """dbt reads some words as NULL, and has its own ways with NaN and nested values."""
    return all(
        isinstance(value, str | int | float | Decimal | date) and str(value).strip().lower() not in _LIKE_NULL
        for row in rows
        for value in row
        if value is not None
    )


def forget_compiled(node: Any) -> None:
    node.compiled, node.compiled_code, node._pre_injected_sql = False, None, None
    node.extra_ctes, node.extra_ctes_injected = [], False
