"""What stands between dbt and the user's data. Each kind of workspace has its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any

from dyetest.dbt.graph import Project
from dyetest.harness.model.records import NodeRun


class Guard(ABC):
    @cached_property
    def disturbances(self) -> list[str]:
        """The errors that no data caused, such as a cancelled query."""
        return []

    @abstractmethod
    def vet(self, sql: str, node: str) -> tuple[str, list[str]]:
        """The SQL that is safe to run, and a description of each statement that was taken out."""

    def overhearing(self, hear: Callable[[str], str]) -> AbstractContextManager[None]:
        """While what its adapter sends goes through `hear`. What dbt-duckdb sends always does."""
        return nullcontext()

    def run_node_hooks(self, run: NodeRun, call: Any, macro: Any, *arguments: Any, **named: Any) -> Any:
        """Around the macro run_hooks."""
        return call(macro, *arguments, **named)

    def run_project_hooks(self, run: NodeRun, call: Any, task: Any, adapter: Any, hook_type: Any, context: Any) -> Any:
        """Around RunTask.safe_run_hooks."""
        return call(task, adapter, hook_type, context)

    def placed(self, manifest: Any, config: Any, read: Callable[[], Project]) -> Project:
        """The project that `read` gives once the manifest's relations are where dbt may write."""
        return read()
