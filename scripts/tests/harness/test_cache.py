"""A result from the cache is the one that a fresh run gives."""

from random import Random

import pytest

import dyetest
from dyetest.harness.run import cache
from dyetest.harness.run.cache import Cache, Moment
from pull_requests import edit
from support import faults, fixture_project, grade, long, query

CONFIG = faults(
    {"name": "no_cents", "input": "raw.orders", "kind": "set_null", "column": "cents", "where": "id > 340"},
    {"name": "orphans", "input": "raw.orders", "kind": "set_default", "column": "customer_id", "where": "id > 340"},
    {"name": "twice", "input": "raw.customers", "kind": "duplicate_rows", "where": "id > 38"},
    {"name": "fees", "input": "fees", "kind": "scale", "column": "fee", "factor": 100},
)
UNBLOCKED = "select * from {{ ref('paid') }} where customer_id not in (select id from raw.blocked)"


def edits(project, number):
    """Of each kind, some that change the clean rows, and some that only show under a fault."""
    models, database = project / "models", project / "fixture.duckdb"

    def add(file, text):
        file.parent.mkdir(exist_ok=True)
        file.write_text((file.read_text() if file.exists() else "") + text)

    return [
        [
            lambda: add(models / "paid.sql", f" and cents > -{number}"),
            lambda: edit(models / "charges.sql", "fees.fee", f"least(fees.fee, {number})"),
        ],
        [
            lambda: add(project / f"tests/fees_{number}.sql", "select * from {{ ref('charges') }} where fee > 100"),
            lambda: add(
                project / f"tests/all_there_{number}.sql",
                "select 1 from {{ ref('dim_customers') }} having sum(orders) < 320",
            ),
        ],
        [lambda: edit(project / "macros/in_euros.sql", "{{ cents }}", f"coalesce({{{{ cents }}}}, {number})")],
        [lambda: edit(project / "dbt_project.yml", "large_above: ", "large_above: 1")],
        [lambda: add(project / "seeds/fees.csv", f"state_{number},1\n")],
        [
            lambda: query(database, f"update raw.orders set cents = {number} where id = 351"),
            lambda: query(database, f"insert into raw.blocked values (0), (-{number})"),
        ],
    ]


@pytest.fixture
def project(tmp_path):
    project = fixture_project("under_review", tmp_path)
    # dbt does not know of this table, and no clean row matches it.
    query(project / "fixture.duckdb", "create table raw.blocked (id integer)")
    edit(project / "models/fct_revenue.sql", ", '{{ invocation_id }}' as built_by", "")
    return project


def without_reuse(results):
    return results.model_dump(exclude={"reused"})


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, *long(1, 2, 3)])
def test_after_random_edits_cached_results_equal_fresh_ones(project, seed):
    random, reused = Random(seed), 0
    command = (
        (lambda **options: dyetest.mutate(project, jobs=1, **options))
        if seed == 2
        else (lambda **options: dyetest.run(project, config=CONFIG, jobs=1, **options))
    )
    (project / "models/unblocked.sql").write_text(UNBLOCKED * (seed % 2) or "select 1 as one")
    command()
    for number, kind in enumerate(random.sample(range(6), 6 if seed else 3), 10):
        random.choice(edits(project, number)[kind])()
        cached, fresh = command(), command(cache=False, out=project / "target/fresh")
        assert without_reuse(cached) == without_reuse(fresh) and not fresh.reused
        reused += cached.reused
    assert reused


@pytest.mark.slow
def test_only_what_an_edit_or_a_new_test_reaches_runs_again(project):
    def ran():
        steps = []
        grade(project, config=CONFIG, cache=True, on_progress=steps.append)
        return {step.fault.name for step in steps if step.fault}

    (project / "models/stamped.sql").write_text(
        "select *, '{{ invocation_id }}' as run from {{ ref('dim_customers') }}"
    )
    assert len(ran()) == 4
    edit(
        project / "models/schema.yml",
        "  - name: dim_customers",
        "  - {name: charges, columns: [{name: is_large, data_tests: [not_null]}]}\n  - name: dim_customers",
    )
    assert ran() == {"no_cents", "fees"}
    edit(project / "macros/in_euros.sql", "100", "100.0")
    assert ran() == {"no_cents", "orphans"}
    (project / "models/unblocked.sql").write_text(UNBLOCKED)
    assert ran() == ran() == {"no_cents", "orphans"}


@pytest.mark.slow
def test_sql_that_reads_the_clock_is_reused_only_while_it_reads_the_same(project):
    edit(project / "profiles.yml", "type: duckdb", "type: duckdb, settings: {TimeZone: Asia/Kolkata}")
    reads = {
        "stamped": "select *, now() as stamped_at from raw_rows",
        "daily": "select *, date_trunc('day', now()) as day, current_date as today from raw_rows",
        "recent": "select * from raw_rows where now() - interval 5 minutes > '2025-01-01'",
        "stamp_read": "select * from (select *, now() as seen_at from raw_rows) where seen_at > '2025-01-01'",
    }
    for name, sql in reads.items():
        (project / f"seeds/{name}_rows.csv").write_text("id\n1\n2\n")
        (project / f"models/{name}.sql").write_text(sql.replace("raw_rows", f"{{{{ ref('{name}_rows') }}}}"))
    config = faults(
        *({"name": name, "input": f"{name}_rows", "kind": "drop_rows", "where": "id = 1"} for name in reads)
    )

    def ran_at(time):
        (project / "target/dyetest").mkdir(parents=True, exist_ok=True)
        Cache(project / "target/dyetest", "harmless").begin(Moment(now=f"2025-06-01T{time}Z", today="2025-06-01"))
        steps = []
        grade(project, config=config, resume=True, on_progress=steps.append)
        return {step.fault.name for step in steps if step.fault}

    assert ran_at("10:00:00") == set(reads)
    assert ran_at("18:29:00") == {"recent", "stamp_read"}
    # It is midnight in Kolkata.
    assert ran_at("18:31:00") == {"recent", "stamp_read", "daily"}


def test_it_is_bounded_and_forgets_what_this_run_may_not_show(tmp_path, monkeypatch):
    entries = {name: Moment(now=0, today=Random(name).randbytes(1000).hex()) for name in "abc"}
    Cache(tmp_path, "real").put("shown", entries["a"])
    kept = Cache(tmp_path, "harmless")
    kept.begin(entries["a"])
    assert kept.get("shown", Moment) is None and kept.unfinished() == entries["a"]
    monkeypatch.setattr(cache, "MOST_BYTES", 2500)
    for name, entry in entries.items():
        kept.put(name, entry)
    kept.get("a", Moment)
    kept.finish()
    assert [name for name in entries if kept.get(name, Moment)] == ["a", "c"] and kept.unfinished() is None
    (tmp_path / "dyetest-cache.sqlite").write_bytes(b"damaged" * 1000)
    assert kept.get("a", Moment) is None
    kept.put("a", entries["a"])
    assert kept.get("a", Moment) == entries["a"]
