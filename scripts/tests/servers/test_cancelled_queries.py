"""A query that PostgreSQL cancels is no verdict on a fault."""

import pytest

import dyetest
from cancelling_proxy import cancelling_proxy
from dyetest.harness.model.kinds import BENIGN_CHANGES
from support import faults, grade
from sweeps import outcomes, postgres_output, project_on

LOST = {"name": "lost", "input": "raw.orders", "kind": "drop_rows", "where": "id = 1"}
CONFIG = faults(LOST, LOST | {"name": "again"}, inputs={"raw.orders": {"skip_benign": BENIGN_CHANGES}})


def cancelling(shop, times, when="not has_first"):
    """A model whose query is cancelled so many times. A sequence counts them, as it is not rolled back."""
    shop.ask(f"""
        create sequence raw.tries;
        grant usage on raw.tries to public;
        create function raw.checked(has_first boolean) returns boolean language plpgsql as $$ begin
            if (case when {when} then nextval('raw.tries') <= {times} end) then
                perform pg_cancel_backend(pg_backend_pid()), pg_sleep(5);
            end if;
            return has_first;
        end $$
    """)
    select = "select raw.checked(bool_or(id = 1)) as has_first from {{ source('raw', 'orders') }}"
    shop.add({"models/checked.sql": "{{ config(materialized='table') }}" + select})


@pytest.mark.parametrize(
    ("engine", "times", "outcome"), [("auto", 4, "missed"), ("auto", 6, "unknown"), ("dbt", 6, "unknown")]
)
def test_it_is_tried_again_and_is_then_unknown(shop, engine, times, outcome):
    cancelling(shop, times)
    results = grade(shop.project, config=CONFIG, engine=engine, select="+checked", fail_under=0.1)
    assert [fault.outcome for fault in results.faults] == [outcome, "missed"]
    assert results.failed_gates and shop.scratch() == set()


def test_on_clean_data_it_leaves_no_model_out(shop):
    cancelling(shop, 4, when="true")
    with pytest.raises(dyetest.DyetestError, match=r"stopped a query: .*canceling statement"):
        grade(shop.project, config=CONFIG, select="+checked")
    assert grade(shop.project, config=CONFIG, select="+checked").faults[0].changed == ["checked"]


def test_with_a_tenth_of_the_queries_cancelled_no_verdict_or_gate_gets_better(postgres, tmp_path):
    with cancelling_proxy(postgres_output(postgres)) as (proxy, output):
        project, options = project_on(output, tmp_path), {"max_faults": 30, "fail_under": 0.9}
        calm = grade(project, **options)

        def once_the_faults_begin(progress):
            proxy.share = 0.1 * (progress.step == "Injecting")

        disturbed = grade(project, on_progress=once_the_faults_begin, **options)
    known = {name: verdict for name, verdict in outcomes(disturbed).items() if verdict[0] != "unknown"}
    assert proxy.cancelled > 50 and len(known) > 25
    assert known.items() <= outcomes(calm).items()
    assert calm.failed_gates and disturbed.failed_gates
