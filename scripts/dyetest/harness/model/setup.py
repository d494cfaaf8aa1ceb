"""What a worker is started with."""

from dataclasses import dataclass
from pathlib import Path

from dyetest.common.options import DbtOptions
from dyetest.databases.budget import QueryBudget
from dyetest.databases.scratch_names import WorkerId
from dyetest.dbt.target import Limits


@dataclass(frozen=True)
class Setup:
    options: DbtOptions
    scratch: Path
    folder: Path
    """Its own part of the scratch space."""
    limits: Limits
    worker_id: WorkerId
    budget: QueryBudget
