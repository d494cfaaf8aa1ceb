"""A mutant: one small edit of one model's own file."""

from collections.abc import Sequence
from dataclasses import dataclass

from dyetest.common.sql import Connection
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.change import Change, Patch
from dyetest.harness.model.records import Trial


@dataclass(frozen=True, kw_only=True)
class Mutant(Change):
    operator: str
    line: int
    story: str
    rule: str = ""
    """What the model does, and the mutant does not."""
    likelihood: float
    before: str
    after: str
    unique_key: Sequence[str] | None = None
    red_unit_tests: Sequence[str] = ()
    """Those of its model that can't take part."""

    @property
    def edits(self) -> Patch:
        keys = dict.fromkeys(self.models, self.unique_key) if self.unique_key else {}
        return Patch(sql=dict.fromkeys(self.models, self.after), unique_keys=keys)

    def patch(self, db: Connection, baseline: Baseline, trial: Trial) -> Patch:
        trial.rows = 1
        return self.edits
