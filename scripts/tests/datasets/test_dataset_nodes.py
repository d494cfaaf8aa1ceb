"""The operations on the models, seeds and sources of a project that has not installed the package."""

import shutil

import pytest

import dyetest
from support import TESTS, command, files_under, warehouse


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = tmp_path_factory.mktemp("nodes") / "project"
    shutil.copytree(TESTS / "projects/tested_orders", project)
    assert command("dbt", "build", "--exclude", "never_built", "resource_type:test", cwd=project).returncode == 0
    return project


def test_dbt_tests_are_counted_by_record_and_nothing_is_changed(project):
    before = files_under(project)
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
    assert files_under(project) == before


@pytest.mark.slow
def test_a_key_that_jinja_makes(tmp_path):
    project = warehouse(tmp_path)
    with (project / "seeds" / "sample_readings.csv").open("r+") as readings:
        readings.write(readings.readlines()[-1])
    assert command("dbt", "build", "--exclude-resource-type", "test", "unit_test", cwd=project).returncode == 0
    failing = {rule.name: rule.fail_count for rule in dyetest.validate("meter_readings", project_dir=project).rules}
    assert failing["uniqueness"] == 2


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
