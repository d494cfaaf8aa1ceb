"""The oracle for mutants: what a user would see after `git apply` and `dbt build`. It imports nothing of dyetest."""

import subprocess
from dataclasses import replace

from built_tables import has_changed
from real_builds import MODELS, Oracle


class PatchOracle(Oracle):
    """A mutant's definition has its `model`, its `patch` and its `build`."""

    def __init__(self, *arguments, **named):
        super().__init__(*arguments, **named)
        self._unit_tests = self._artifact("manifest.json")["unit_tests"]
        self._green = {test for test, status in self._unit_statuses().items() if status == "pass"}

    def _verdict(self, mutant, on_built, keeping):
        self._restore()
        subprocess.run(["git", "apply"], input=mutant["patch"].encode(), cwd=self.project, check=True)
        models = super()._of_type(self.nodes, "model")
        lags = self._lags({node for node in models if self._name(node) == mutant["model"]})
        reached = self._usable & (self.nodes.keys() if self._build_all else lags.keys())
        models = self._of_type(reached, *MODELS)
        with self.connect() as db:
            self._drop(db, models)
            for model in (model for model in models if self.nodes[model]["config"]["materialized"] in keeping):
                db.execute(f"create table {self.nodes[model]['relation_name']} as from earlier.{self._name(model)}")
        statuses = self._build(models | self._of_type(reached, "test"))
        built = {model for model in models if statuses.get(model) == "success"}
        with self.connect() as db:
            changes = {
                self._name(one): has_changed(self._read(db, one), self._contents[one], self._contents_again[one])
                for one in built
            }
        verdict = self._judge(statuses, lags, changes, set())
        tested = {test: self._unit_tests[test]["depends_on"]["nodes"][0] for test in self._green}
        failed = sorted(
            (lags[tested[test]], self._unit_tests[test]["name"])
            for test, status in (self._unit_statuses() if built & {*tested.values()} else {}).items()
            if status != "pass" and tested.get(test) in built
        )
        if not failed:
            return verdict
        lag, detector = (
            failed[0] if not verdict.fired or failed[0][0] <= verdict.lag else (verdict.lag, verdict.detector)
        )
        fired = sorted([*verdict.fired, *(name for _, name in failed)])
        return replace(verdict, outcome="caught", detector=detector, lag=lag, fired=fired)

    def _of_type(self, nodes, *types):
        """Without the ephemeral models, which have no table."""
        found = super()._of_type(nodes, *types)
        return {node for node in found if self.nodes[node]["config"].get("materialized") != "ephemeral"}

    def _unit_statuses(self):
        """By themselves, as a build would not go on to the model of one that fails."""
        if not self._unit_tests:
            return {}
        self._command("test", "--select", "test_type:unit", "--threads", "1")
        return {result["unique_id"]: result["status"] for result in self._artifact("run_results.json")["results"]}
