"""The operations on the models, seeds and sources of a project that has not installed the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dyetest


def contents(project):
    return {path: path.read_bytes() for path in project.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = tmp_path_factory.mktemp("nodes") / "project"
    shutil.copytree(Path(__file__).parent / "projects/tested_orders", project)
    command = [Path(sys.executable).with_name("dbt"), "build", "--exclude", "never_built", "resource_type:test"]
    subprocess.run(command, cwd=project, env=os.environ | {"DO_NOT_TRACK": "1"}, check=True, capture_output=True)
    return project


def test_dbt_tests_are_counted_by_record_and_nothing_is_changed(project):
    before = contents(project)
    result = dyetest.validate("orders", project_dir=project)
    assert {rule.name: rule.fail_count for rule in result.rules} == {
        "one_row_each": 2,
        "known_customer": 1,
        "has_status": 1,
        "known_status": 1,
        "paid_has_amount": 0,
        "one_open_order_each": 2,
        "no_refunds": 1,
    }
    assert (result.total_records, result.passing_records, result.failing_records) == (8, 2, 6)
    assert {rule.name: rule.passed for rule in result.table_rules} == {"enough_orders": False, "some_revenue": True}
    assert contents(project) == before


def test_a_file_source(project):
    assert [rule.fail_count for rule in dyetest.validate("shop.orders", project_dir=project).rules] == [1]


def test_an_ephemeral_model(project):
    assert dyetest.profile("paid_orders", project_dir=project).rows == 4


@pytest.mark.parametrize(
    ("name", "cause"),
    [("customers", "has no dbt tests"), ("never_built", "dbt build --select"), ("order", "Did you mean 'orders'")],
)
def test_what_cannot_be_validated_says_why(project, name, cause):
    with pytest.raises(dyetest.ConfigError, match=cause):
        dyetest.validate(name, project_dir=project)
