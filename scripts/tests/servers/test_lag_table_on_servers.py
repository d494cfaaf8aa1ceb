"""The reference figures of the six faults, on each server and with each engine that it has."""

import os
from unittest.mock import patch

import pytest

from dyetest.harness.model.kinds import BENIGN_CHANGES
from support import grade, long, warehouse
from test_lag_table import (  # noqa: F401
    SIX,
    test_litres_wreck_the_summary_and_cancel_out_in_the_mean,
    test_rows_at_each_stage_are_the_reference,
    test_served_values_are_the_reference,
    test_the_lag_table_is_the_reference,
)


@pytest.fixture(scope="module", params=["postgres-replay", "postgres-dbt", *long("spark-dbt")])
def six(request, tmp_path_factory):
    target, engine = request.param.split("-")
    environment = request.getfixturevalue("postgres_server" if target == "postgres" else "spark")
    project = warehouse(tmp_path_factory.mktemp("six"))
    inputs = {
        name: hints.model_copy(update={"skip_benign": list(BENIGN_CHANGES)}) for name, hints in SIX.inputs.items()
    }
    config = SIX.model_copy(update={"suites": ["standard", "flawed"], "inputs": inputs})
    with patch.dict(os.environ, environment.new_database() if target == "postgres" else environment):
        results = grade(
            project, target=target, engine="dbt" if request.param == "postgres-dbt" else "auto", config=config
        )
    assert ({fault.engine for fault in results.faults}, results.left_out) == ({engine}, [])
    assert not (project / "metastore_db").exists()
    return results, project / "target" / "dyetest"
