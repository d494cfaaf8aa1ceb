"""Every executor takes any change, and none can alter the clean build."""

from dataclasses import FrozenInstanceError

import pytest

from dyetest.harness.changes.mutants import Mutant
from dyetest.harness.model.change import Experiment
from dyetest.harness.run.grading import Job
from dyetest.harness.run.runner import open_runner
from support import fixture_project

ORDERS = "select * from {{ source('raw', 'orders') }}"
FILES = {
    "kept.sql": "{{ config(materialized='ephemeral') }}" + ORDERS,
    "orders.sql": "select * from {{ ref('kept') }}",
    "total.sql": "{{ config(materialized='table') }} select count(*) as n from {{ ref('orders') }}",
}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    project = fixture_project("daily_orders", tmp_path_factory.mktemp("edits"))
    for name, text in FILES.items():
        (project / "models" / name).write_text(text)
    job = Job(project, {"max_faults": 1})
    with open_runner(job.dbt, 1, None, None, job.allowance) as runner:
        yield runner, runner.prepare(job.request, strict=True)[0]


@pytest.mark.parametrize("engine", ["auto", "dbt"])
@pytest.mark.parametrize("model", ["kept", "orders"])
def test_other_sql_for_a_model_is_seen_below_it_and_then_undone(prepared, engine, model):
    runner, baseline = prepared
    ids = {node.name: node.id for node in baseline.project.nodes.values()}
    clean = FILES[f"{model}.sql"]
    edits = {model: clean + " cross join range(2)", "total": FILES["total.sql"] + " where true"}
    unread = {"operator": "negate", "line": 1, "story": "", "likelihood": 1, "before": ""}
    changes = [Mutant(id=name, name=name, models={ids[name]}, after=text, **unread) for name, text in edits.items()]
    experiments = [Experiment(change, engine) for change in changes]
    (_, doubled), (_, same) = runner._pool.run_all(baseline, experiments, 60, None)

    assert doubled.engine == same.engine == {"auto": "replay", "dbt": "dbt"}[engine]
    assert {ids["orders"], ids["total"]} <= doubled.changed
    assert doubled.runs[ids["unique_orders_id"]].status == "fail"
    assert (same.changed, same.runs, same.row_counts) == (set(), {}, {ids["total"]: 1})


def test_the_baseline_is_frozen(prepared):
    baseline = prepared[1]
    with pytest.raises(FrozenInstanceError):
        baseline.seconds = 0
    for record in (baseline, baseline.scope):
        assert not [name for name, value in vars(record).items() if isinstance(value, dict | list | set)]
