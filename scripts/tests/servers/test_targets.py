"""The targets of profiles.yml."""

import pytest

from support import command, warehouse

ENDLESS = {"duckdb": "select sum(hash(range)) as n from range(1000000000000)", "postgres": "select pg_sleep(600)"}


@pytest.mark.parametrize("target", ENDLESS)
def test_a_statement_is_stopped_at_the_time_limit(target, postgres, tmp_path):
    arguments = ["show", "--target", target, "--inline", ENDLESS[target]]
    shown = command("dbt", *arguments, cwd=warehouse(tmp_path), DYETEST_STATEMENT_SECONDS="1", **postgres)
    assert shown.returncode != 0
    assert "statement timeout" in shown.stdout or "execution time" in shown.stdout
