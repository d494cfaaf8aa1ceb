"""After a sweep, a slower way that is the truth checks the quicker ones: the server, the whole data, and dbt itself."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest
from random import Random
from typing import Any

from dyetest.harness.model.records import Trial
from dyetest.harness.model.verdicts import ChangeResult, Verdict
from dyetest.harness.run.runner import Keep, Runner
from dyetest.harness.scoring.findings import FIRST_FINDINGS, find_gaps
from dyetest.harness.scoring.gates import told
from dyetest.harness.scoring.summary import Tally

_DBTS_OWN = ("unique", "not_null", "accepted_values", "relationships")


@dataclass
class SecondOpinions:
    runner: Runner
    tally: Tally
    seconds_each: float
    keep: Keep

    def from_the_server(self) -> tuple[int, list[str]]:
        """Returns how many local faults it checked, and the disagreements. What those touch runs there again."""
        tally = self.tally
        chosen, doubted, said = self._witnesses(), set[str](), []
        for at, trial in self._again(chosen, "Checking local faults on the server", engine="auto", verdict_only=True):
            local, real = tally.faults[at], self._graded(at, trial)
            if (local.suites, local.served) != (real.suites, real.served):
                differing = set(local.alarms) ^ set(real.alarms) or set(local.changed) ^ set(real.changed)
                doubted |= differing or self._reach(at)
                said.append(_local_disagreement(local, real))
        local_ones = [at for at, one in tally.faults.items() if one.engine == "local"]
        local_ones += [at for at, one in tally.benign.items() if one.engine == "local"]
        again = [at for at in sorted(local_ones) if doubted & self._reach(at)]
        # Until the server has answered they have no verdict, also in a run that is resumed.
        for at in again:
            self.keep(at, None)
        for at, trial in self._again(again, "Running faults on the server", engine="auto"):
            self.keep(at, replace(trial, slow_because="the server disagreed on a model or test that it reaches"))
        return len(chosen), said

    def from_the_whole_data(self) -> None:
        """For the figures that a reader sees first. A sample may lack the few rows that make up much of a total."""
        tally, asked = self.tally, set[int]()
        positions = {fault.name: at for at, fault in tally.faults.items()}
        # A fault's true figures may move its finding down, and another up.
        while True:
            findings = find_gaps(list(tally.faults.values()))
            in_turns = filter(None, chain(*zip_longest(*(found.faults for found in findings))))
            shown = {positions[name] for name in islice(in_turns, FIRST_FINDINGS)}
            chosen = sorted(at for at in shown - asked if tally.faults[at].sampled)
            if not chosen:
                return
            asked.update(chosen)
            for at, trial in self._again(chosen, "Measuring the first findings on the whole data", on_whole=True):
                if trial.rows and not (trial.doubt or trial.ended):
                    self.keep(at, trial)

    def from_dbt(self, count: int, seed: int) -> tuple[int, list[str]]:
        """For --verify. Returns how many faults it checked on all rows, and the disagreements."""
        tally, differences = self.tally, []
        tried = tally.tried
        quick = [at for at, one in sorted(tried.items()) if one.engine != "dbt" or one.sampled]
        chosen = Random(seed).sample(quick, min(count, len(quick)))
        for at, trial in self._again(chosen, "Verifying with dbt", engine="dbt", on_whole=True):
            if trial.doubt:
                self.runner.notify(f"{tally.name_at(at)} could not be verified. {trial.doubt} {trial.note or ''}")
            else:
                differences.append(self._disagreement(tried[at], self._graded(at, trial)))
        return len(differences), list(filter(None, differences))

    def _witnesses(self) -> list[int]:
        """Few local faults that, for every test, include one that fires it or the worst miss that reaches it."""
        tally, baseline = self.tally, self.tally.baseline
        local = [at for at, fault in sorted(tally.faults.items()) if fault.engine == "local" and fault.rows]
        local.sort(key=lambda at: (tally.faults[at].outcome != "missed", -(tally.faults[at].damage or 0)))
        witnesses = []
        for test in baseline.project.in_order(baseline.project.of_kind("test") & baseline.scope.nodes):
            reaching = [at for at in local if test.name in tally.reached_by[at]]
            firing = {at for at in reaching if test.name in tally.faults[at].alarms}
            silent = [at for at in reaching if at not in firing]
            if not (test.rule and test.rule.generic in _DBTS_OWN):
                # Where the SQL is the user's own, a miss in a column that it names tells most.
                words = set(re.findall(r"\w+", baseline.run_of(test.id).sql.lower()))
                silent.sort(key=lambda at: (tally.faults[at].column or "").lower() not in words)
                silent = [] if firing else silent
            if reaching:
                witnesses.append(firing | set(silent[:1]))
        chosen = []
        while witnesses:
            chosen.append(Counter(at for some in witnesses for at in sorted(some)).most_common(1)[0][0])
            witnesses = [some for some in witnesses if chosen[-1] not in some]
        return chosen or local[:1]

    def _disagreement(self, quick: ChangeResult, real: ChangeResult) -> str | None:
        if quick.sampled:
            pairs = ((verdict, real.suites[suite]) for suite, verdict in quick.suites.items())
            for verdict, truth in (pair for pair in pairs if _differs(*pair)):
                return (
                    f"{real.name} is {told(verdict)} on the sample, and {told(truth)} on the whole data. "
                    "Use a larger --sample, or --sample off."
                )
            return None
        baseline = self.tally.baseline
        uncountable = baseline.project.names(
            model for model, v in baseline.variations.items() if v.steady_digest is None
        )
        own_counts = {model: rows for model, rows in quick.row_counts.items() if model in uncountable}
        return engines_disagreement(quick, real.model_copy(update={"row_counts": real.row_counts | own_counts}))

    def _again(self, positions: list[int], step: str, **otherwise: Any) -> Iterator[tuple[int, Trial]]:
        return self.runner.again(self.tally, positions, self.seconds_each, step, **otherwise)

    def _reach(self, position: int) -> set[str]:
        return {node.name for node in self.tally.baseline.reach(self.tally.experiments[position].change)}

    def _graded(self, position: int, trial: Trial) -> ChangeResult:
        result = self.tally.graded(position, trial)
        assert isinstance(result, ChangeResult)
        return result


def engines_disagreement(quick: ChangeResult, real: ChangeResult) -> str | None:
    for name in ("rows", "suites", "changed", "served", "row_counts"):
        if getattr(quick, name, None) != getattr(real, name, None):
            return (
                f"The engines disagree on {real.name}. Use --engine dbt, and please report this. "
                f"{name}: replay {getattr(quick, name)}, dbt {getattr(real, name)}"
            )
    return None


def _differs(verdict: Verdict, truth: Verdict) -> bool:
    return verdict.outcome != "unknown" and told(verdict) != told(truth)


def _local_disagreement(local: ChangeResult, real: ChangeResult) -> str:
    here, there = (f"{one.outcome}{f' by {one.detector}' if one.detector else ''}" for one in (local, real))
    how = (
        f"it is {here} locally, and {there} on the server"
        if here != there
        else "other tests fire, or other models change"
    )
    return f"The server disagrees on {real.name}: {how}. Every change that reaches the same nodes ran there again."
