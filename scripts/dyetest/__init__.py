"""dyetest corrupts a copy of a dbt project's input, and reports which test noticed and how late.

What this module exports is the public Python interface. Everything else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dyetest.api import Interrupted, Unfinished, incremental, mutate, plan, review, run, suggest
    from dyetest.common.errors import BuildError, ConfigError, DyetestError, ResourceError
    from dyetest.datasets.operations import anomalies, monitor, profile, trend, validate
    from dyetest.datasets.results import Anomaly, Drift, Point, Profile, Validation
    from dyetest.harness.model.config import Config, Fault
    from dyetest.harness.model.plans import Progress
    from dyetest.harness.model.results import Results, Suggested
    from dyetest.harness.model.verdicts import FaultResult, MutantResult

__all__ = [
    "Anomaly",
    "BuildError",
    "Config",
    "ConfigError",
    "Drift",
    "DyetestError",
    "Fault",
    "FaultResult",
    "Interrupted",
    "MutantResult",
    "Point",
    "Profile",
    "Progress",
    "ResourceError",
    "Results",
    "Suggested",
    "Unfinished",
    "Validation",
    "anomalies",
    "incremental",
    "monitor",
    "mutate",
    "plan",
    "profile",
    "review",
    "run",
    "suggest",
    "trend",
    "validate",
]

# Imported on first use, so that `dyetest --help` is instant.
_HOMES = {
    "api": ["Interrupted", "Unfinished", "incremental", "mutate", "plan", "review", "run", "suggest"],
    "common.errors": ["BuildError", "ConfigError", "DyetestError", "ResourceError"],
    "datasets.operations": ["anomalies", "monitor", "profile", "trend", "validate"],
    "datasets.results": ["Anomaly", "Drift", "Point", "Profile", "Validation"],
    "harness.model.config": ["Config", "Fault"],
    "harness.model.plans": ["Progress"],
    "harness.model.results": ["Results", "Suggested"],
    "harness.model.verdicts": ["FaultResult", "MutantResult"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"dyetest.{module}"), name)
    raise AttributeError(f"module 'dyetest' has no attribute {name!r}")
