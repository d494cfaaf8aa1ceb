"""`dyetest review` compares two builds on the server, and its trials are cached although their schemas are new."""

import pytest
import yaml

import dyetest
from pull_requests import commit, edit, under_review
from sweeps import postgres_output
from throwaway import postgres_query


def test_a_dropped_filter_is_told_and_a_second_review_runs_nothing_again(postgres, tmp_path):
    project = under_review(tmp_path)
    postgres_query(postgres, (project / "setup.sql").read_text())
    outputs = {"dev": postgres_output(postgres) | {"schema": "shop"}}
    (project / "profiles.yml").write_text(yaml.safe_dump({"fixture": {"target": "dev", "outputs": outputs}}))
    (project / "models/first_orders.sql").unlink()
    commit(project)
    edit(project / "models/paid.sql", "where status = 'paid'", "where cents > 0")
    first, second = (dyetest.review(project, max_faults=2, max_mutants=1) for _ in range(2))
    sums = "select sum(cents) filter (where status = 'paid') / 100.0, sum(cents) / 100.0 from raw.orders"
    (revenue,) = [one for one in first.figures if (one.column, one.measure) == ("revenue", "sum")]
    assert [revenue.before, revenue.after] == pytest.approx(list(map(float, postgres_query(postgres, sums)[0])))
    assert first.changed_models == ["paid"] and {one.rows_added for one in first.review.changed_rows} == {0, 36}
    assert (first.reused, second.reused) == (0, 3) and first.faults == second.faults
    assert not postgres_query(postgres, "select 1 from pg_namespace where nspname ~ '^(dyetest|shop)'")
