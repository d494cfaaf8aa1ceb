"""The one way out of a worker. It keeps back a profile's secrets, and the values that may not be shown."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dyetest.common.errors import ParseError, ServerError
from dyetest.common.secrets import masked
from dyetest.common.values import ValueFilter, Values, split_error
from dyetest.harness.changes.plan import Plan
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.change import Experiment, Footprint
from dyetest.harness.model.comparison import Comparison
from dyetest.harness.model.differences import LoadTrial
from dyetest.harness.model.disclosure import is_all_seeds, is_made_of_seeds, project_text
from dyetest.harness.model.records import NodeRun, Trial
from dyetest.harness.run.example_rows import keep_harmless

_KIND_OF_ERROR = re.compile(r"(?:(?:Runtime|Database) Error in .*?\) |Runtime Error )?.*?(?:Error|\))", re.S)


@dataclass
class Redactor:
    secrets: list[str]
    project_dir: Path
    values: Values
    baseline: Baseline | None

    def shown(self, answer: Any, experiment: Experiment | None = None) -> Any:
        values = self._filter(experiment.change.footprint if experiment else Footprint())
        if isinstance(answer, Exception):
            # These are about the project's files and the login, and quote no row.
            text = str(answer) if isinstance(answer, ParseError | ServerError) else self._text(values, str(answer))
            return type(answer)(masked(text, self.secrets))
        for part in answer if isinstance(answer, tuple) else [answer]:
            if isinstance(part, Trial) and experiment:
                self._in_trial(values, part, experiment.change.footprint, experiment.samples)
            elif isinstance(part, LoadTrial):
                self._in_trial(values, part.seen, Footprint(columns=part.mismatch.columns if part.mismatch else ()))
            elif isinstance(part, Comparison):
                self._in_trial(values, part.seen, Footprint())
                self._in_slice(values, part)
            elif isinstance(part, Baseline | Plan):
                for entry in part.left_out if isinstance(part, Plan) else part.scope.left_out:
                    entry.reason = self._text(values, entry.reason)
        return answer

    def _in_trial(self, values: ValueFilter, trial: Trial, footprint: Footprint, with_sql: bool = False) -> None:
        trial.note, trial.open_because, trial.slow_because = (
            text and self._text(values, text) for text in (trial.note, trial.open_because, trial.slow_because)
        )
        ours = {f"checker.{name}" for name in self.baseline.checkers} if self.baseline else set()
        # Compiled SQL may quote rows, and no verdict needs it.
        trial.runs = {
            node: NodeRun(run.status, run.failures, run.message and self._text(values, run.message, node in ours))
            for node, run in trial.runs.items()
        }
        if self.values == "none":
            trial.effects = [effect.without_totals() for effect in trial.effects]
        elif self.values == "harmless" and self.baseline:
            keep_harmless(values, self.baseline, footprint, trial)
        trial.sql, trial.selects, trial.shapes = trial.sql * with_sql, {}, {}
        differences = [side for pair in trial.differences.values() for side in (pair.before, pair.after)]
        for sample in [*trial.failing_rows.values(), *differences]:
            sample.rows = [[value and masked(value, self.secrets) for value in row] for row in sample.rows]

    def _in_slice(self, values: ValueFilter, comparison: Comparison) -> None:
        found = comparison.moved_most = None if self.values == "none" else comparison.moved_most
        if found and found.column and found.value and self.baseline:
            is_open = self.values == "real" or is_made_of_seeds(self.baseline, comparison.model)
            is_open = (
                is_open or found.value in ("true", "false") or project_text(self.project_dir).is_in_code(found.value)
            )
            found.value = masked(found.value, self.secrets) if is_open else values.stand_in(found.value)

    def _text(self, values: ValueFilter, text: str, is_ours: bool = True) -> str:
        text = masked(text, self.secrets)
        own, error = split_error(text)
        foreign = "" if is_ours else own
        if self.values == "real" or not (error or foreign):
            return text
        if self.values == "none":
            kind = _KIND_OF_ERROR.match(error)
            return f"{own * is_ours}{kind[0] if kind else 'an error'} (details hidden)"
        if self.baseline and is_all_seeds(self.baseline):
            return text
        return (own if is_ours else values.sentence(own)) + values.message(error)

    def _filter(self, footprint: Footprint) -> ValueFilter:
        contents = self.baseline.contents.values() if self.baseline else []
        names = {column for content in contents for column in content.columns}
        names |= {*filter(None, footprint.values), "unheard_of"}
        return ValueFilter(project_text(self.project_dir), names)
