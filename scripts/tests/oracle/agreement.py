"""Runs dyetest's command on a project, and holds each of its verdicts against the oracle's."""

import json
import subprocess
import sys
from dataclasses import dataclass, field

import yaml


@dataclass
class Agreement:
    faults: int = 0
    unknown: list[str] = field(default_factory=list)
    """dyetest could not tell, which agrees with anything."""
    undecided: list[str] = field(default_factory=list)
    """The oracle could not tell missed from inert, and dyetest said one of them."""
    disagreements: dict[str, str] = field(default_factory=dict)

    def __str__(self):
        agreeing = self.faults - len(self.disagreements) - len(self.unknown) - len(self.undecided)
        counts = (
            f"{self.faults} changes: {agreeing} agree, {len(self.disagreements)} disagree, "
            f"{len(self.unknown)} unknown to dyetest, {len(self.undecided)} undecided by the oracle"
        )
        return "\n".join([counts, *(f"  {name}: {how}" for name, how in self.disagreements.items())])


def mutated(project, out, *arguments):
    """The mutants of `dyetest mutate`. Those that only a series of loads shows have a test of their own."""
    return [
        mutant | {"definition": {key: mutant[key] for key in ("name", "model", "patch", "build")}}
        for mutant in _results("mutate", project, out, arguments)["mutants"]
        if mutant["build"] != "series" or mutant["outcome"] == "inert"
    ]


def _results(name, project, out, arguments):
    command = [sys.executable, "-m", "dyetest", name, "--jobs", "1", "--out", out, *map(str, arguments)]
    run = subprocess.run(command, cwd=project, capture_output=True, text=True)
    if run.returncode:
        raise RuntimeError(f"dyetest exited with {run.returncode}:\n{run.stdout}{run.stderr}")
    return json.loads((out / "results.json").read_text(encoding="utf-8"))


def graded(project, out, *arguments):
    """The faults in results.json of `dyetest run`."""
    faults = _results("run", project, out, arguments)["faults"]
    inputs = yaml.safe_load((out / "plan.yml").read_bytes()).get("inputs", {})
    for fault in faults:
        if fault["build"]:
            fault["definition"]["build"] = fault["build"]
        if fault["definition"].get("cascade"):
            fault["definition"]["references"] = {name: hints.get("references", {}) for name, hints in inputs.items()}
    return faults


def compare(oracle, results):
    agreement = Agreement(len(results))
    for result in results:
        verdict = oracle.verdict(result["definition"])
        if result["outcome"] == "unknown":
            agreement.unknown.append(result["name"])
        elif difference := _difference(result, verdict):
            agreement.disagreements[result["name"]] = difference
        elif verdict.outcome == "undecided":
            agreement.undecided.append(result["name"])
    return agreement


def _difference(result, verdict):
    ours = result["outcome"], result["detector"], result["lag"]
    outcomes = ("missed", "inert") if verdict.outcome == "undecided" else (verdict.outcome,)
    if ours not in [(outcome, verdict.detector, verdict.lag) for outcome in outcomes]:
        worst = "A CHANGE IS CALLED INERT. " if result["outcome"] == "inert" and verdict.changed else ""
        return f"{worst}dyetest says {ours}, and real dbt {(verdict.outcome, verdict.detector, verdict.lag)}"
    if sorted(result["fired"]) != verdict.fired:
        return f"dyetest says that {sorted(result['fired'])} fired, and real dbt {verdict.fired}"
    if (changed := sorted(set(result["changed"]) - set(verdict.perhaps_changed))) != verdict.changed:
        return f"dyetest says that {changed} changed, and real dbt {verdict.changed}"
    return None
