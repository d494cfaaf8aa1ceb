"""A change of a model's SQL. A worker imports it from here."""

from dataclasses import dataclass

from dyetest.harness.model.change import Change, Patch


@dataclass(frozen=True, kw_only=True)
class SqlEdit(Change):
    text: str

    def patch(self, db, baseline, trial):
        return Patch(sql=dict.fromkeys(self.models, self.text))
