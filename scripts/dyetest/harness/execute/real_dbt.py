"""The executor that is the truth: dbt builds everything that a change reaches. It never declines."""

from collections.abc import Sequence
from dataclasses import dataclass

from dyetest.harness.model.change import Experiment
from dyetest.harness.model.records import PROJECT_HOOKS, NodeRun, Trial
from dyetest.harness.observe.observer import Observer, Watcher
from dyetest.harness.workspaces.workspace import Workspace


@dataclass
class DbtExecutor:
    workspace: Workspace
    watchers: Sequence[Watcher]

    def run(self, experiment: Experiment) -> Trial:
        workspace, baseline, change, trial = self.workspace, self.workspace.baseline, experiment.change, Trial("dbt")
        with workspace.opened() as db:
            with workspace.clean_attached(db):
                patch = change.patch(db.local, baseline, trial)
            if patch is None:
                return trial
            with workspace.dbt.edited(patch):
                runs = workspace.build(db, patch)
                if workspace.has_undone(db, change, runs):
                    return Trial("dbt", sql=trial.sql, note="a hook loaded the input again, which undid the fault")
                observer = Observer(db, baseline, change, trial)
                with workspace.clean_attached(db):
                    observer.see_all(runs)
                    observer.finish(experiment, self.watchers)
        for hook in PROJECT_HOOKS:
            if hook in runs and runs[hook].status == "error" != baseline.run_of(hook).status:
                trial.runs[hook] = NodeRun("error", message=runs[hook].message)
        if trial.altered:
            workspace.run_outside_checks(change, trial)
        return trial
