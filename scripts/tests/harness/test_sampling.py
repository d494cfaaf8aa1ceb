"""Faults on a sample. The project has tests that are red on one, and tests that are blind on one."""

import pytest
import sqlglot
from sqlglot.optimizer.qualify import qualify

import dyetest
from dyetest.harness.sampling.locality import Locality, Mixes, Part
from many_orders import BY_HAND, NO_BENIGN, ON_ALL_ROWS
from support import by_name, command, faults, fixture_project, grade, query, verdicts

CUSTOMER, ORDER, PRODUCT = ("customers", "id"), ("orders", "id"), ("products", "id")
PARTS = {
    "customers": Part({"id": CUSTOMER}),
    "orders": Part({"id": ORDER, "customer_id": CUSTOMER}),
    "items": Part({"order_id": ORDER}, {"product_id": PRODUCT}),
    "products": Part({"id": PRODUCT}),
    "stores": None,
}
COLUMNS = dict.fromkeys(["id", "customer_id", "order_id", "product_id", "store_id", "amount", "day"], "int")


def mixes(sql):
    tree = qualify(sqlglot.parse_one(sql, "duckdb"), schema=dict.fromkeys(PARTS, COLUMNS), dialect="duckdb")
    try:
        Locality(lambda table: PARTS[table.name]).of(tree, {})
    except Mixes:
        return True
    return False


@pytest.mark.parametrize(
    "sql",
    [
        "select * from orders where amount < 0",
        "with o as (select customer_id as buyer, amount from orders) select buyer, sum(amount) from o group by all",
        "select row_number() over (partition by customer_id, day order by id) from orders",
        "select c.id from customers as c left join orders as o on c.id = o.customer_id where o.id is null",
        "select o.id from orders as o left join stores as s on o.store_id = s.id",
        "select i.order_id, sum(p.amount) from items as i left join products as p on i.product_id = p.id group by 1",
        "select id from orders where id not in (select order_id from items)",
        "select id from orders as o where amount > (select sum(amount) from items as i where i.order_id = o.id)",
        "select id from orders where amount > (select max(amount) from stores)",
        "select id from orders except select order_id from items",
        "select amount from orders union all select amount from items",
    ],
)
def test_a_query_that_keeps_to_one_entity_is_trusted(sql):
    assert not mixes(sql)


@pytest.mark.parametrize(
    "sql",
    [
        "select count(*) from orders",
        "select mad(amount) from orders",
        "select list(amount) from orders",
        "select sum(sum(amount)) over () from orders group by customer_id",
        "select day from orders group by day having sum(amount) < 100",
        "select customer_id, sum(amount) from orders group by rollup (customer_id)",
        "select distinct day from orders",
        "select id from orders qualify lag(amount) over (partition by store_id order by id) > amount",
        "select id from orders order by amount limit 10",
        "select id from orders where amount > (select avg(amount) from orders)",
        "select id from stores where id not in (select store_id from orders)",
        "select s.id from stores as s left join orders as o on o.store_id = s.id",
        "select s.id from stores as s anti join orders as o on o.store_id = s.id",
        "select a.id from orders as a join orders as b on a.day = b.day",
        "select a.id from orders as a join orders as b on a.id = b.id + 1",
        "select o.id from orders as o join customers as c on o.id = c.id",
        "select o.id from orders as o join customers as c on o.customer_id = c.id or o.day = c.day",
        "select p.id from products as p left join items as i on i.product_id = p.id",
        "select p.id, count(*) from items as i join products as p on i.product_id = p.id group by 1",
        "select day from orders except select day from items",
        "select s.id from stores as s, lateral (select max(amount) from orders where store_id = s.id) as m",
    ],
)
def test_a_query_across_entities_is_not(sql):
    assert mixes(sql)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = fixture_project("many_orders", tmp_path_factory.mktemp("sampling"))
    (project / "models/order_days.sql").write_text("select distinct ordered_at::date from {{ ref('stg_orders') }}")
    (project / "models/countries.sql").write_text("select distinct country from {{ ref('stg_customers') }}")
    return project


@pytest.fixture(scope="module")
def sampled(project):
    return grade(project, config=faults(*BY_HAND, inputs=NO_BENIGN), sample=2500, out=project / "target/sampled")


def test_tests_that_are_red_or_blind_on_the_sample_give_the_verdicts_of_the_whole_data(sampled):
    assert verdicts(sampled) == ON_ALL_ROWS
    assert not sampled.left_out
    assert sampled.sample.whole_data_tests == [
        "customers_are_all_there",
        "days_have_their_volume",
        "few_quantities_are_missing",
        "revenue_has_a_floor",
    ]


def test_the_sample_keeps_customers_with_their_history_and_whole_lookup_tables(sampled):
    rows = {one.name: one.rows for one in sampled.sample.inputs}
    assert rows.keys() == {"raw.customers", "raw.orders", "raw.items"}
    assert {one.by for one in sampled.sample.inputs} == {"raw.customers.id"}
    assert 30 < rows["raw.customers"] < 120
    assert abs(rows["raw.orders"] - 30 * rows["raw.customers"]) <= 1
    assert {one.name: one.rows for one in sampled.inputs}["raw.items"] == 50_000


def test_the_sample_has_every_day_and_every_small_group(sampled):
    rows = {model.name: model.rows for model in sampled.models}
    assert (rows["order_days"], rows["countries"]) == (91, 3)


def test_a_fault_finds_every_row_that_it_names(sampled):
    assert by_name(sampled)["three_wild_amounts"].rows == 3


def test_only_a_test_that_reads_a_change_is_evaluated_on_the_whole_data(sampled):
    assert by_name(sampled)["three_wild_amounts"].on_whole_data == ["revenue_has_a_floor"]


def test_figures_from_the_sample_say_so_and_a_findings_are_of_the_whole_data(sampled, project):
    noticed, missed = by_name(sampled)["three_wild_amounts"], by_name(sampled)["one_lost_order"]
    assert noticed.sampled and noticed.effect.endswith("in the sample")
    assert not missed.sampled and missed.row_counts["stg_orders"] == 29_999
    assert by_name(sampled)["one_amount_doubled"].damage < 0.1
    assert "Sampled by" in (project / "target/sampled/summary.md").read_text()


def test_a_few_large_rows_do_not_distort_a_finding(tmp_path):
    project = fixture_project("daily_orders", tmp_path)
    bills = "select n as id, if(n % 1000 = 17, 10000, 10) as amount from range(5000) t(n)"
    query(project / "fixture.duckdb", f"create table raw.bills as {bills}")
    (project / "models/bills.sql").write_text("select * from {{ source('billing', 'bills') }}")
    (project / "models/bills.yml").write_text("sources: [{name: billing, schema: raw, tables: [{name: bills}]}]")
    lost = {"name": "lost", "input": "billing.bills", "kind": "set_constant", "column": "amount", "value": "0"}
    config = faults(lost | {"where": "id = 17"}, inputs={"billing.bills": {"key": ["id"]}}, served=["bills"])
    (fault,) = grade(project, config=config, sample=100, select="+bills").faults
    assert fault.effect == "Total amount in bills went from 99,950 to 89,950"


@pytest.mark.parametrize("size", [0, -5, 0.1, "half", True])
def test_a_size_that_is_no_number_of_rows_is_refused(project, size):
    with pytest.raises(dyetest.ConfigError, match="'auto', 'off' or a number of rows"):
        dyetest.plan(project, sample=size)


def test_the_command_names_the_sizes_that_it_takes(project):
    done = command("dyetest", "run", "--sample", "10%", cwd=project)
    assert done.returncode == 2 and "auto, off or a number of rows" in done.stderr


@pytest.mark.slow
def test_the_expected_verdicts_are_those_of_dbt_on_all_rows(project):
    results = grade(project, config=faults(*BY_HAND, inputs=NO_BENIGN), sample="off", engine="dbt")
    assert results.sample is None and verdicts(results) == ON_ALL_ROWS


@pytest.mark.slow
@pytest.mark.parametrize("samples", [True, False])
def test_a_sweep_has_the_verdicts_and_false_alarms_of_the_whole_data(project, tmp_path, samples):
    sweep = grade(project, sample=5000, max_faults=60, samples=samples, verify=2 * samples, out=tmp_path)
    whole = grade(project, config=tmp_path / "plan.yml", sample="off")
    assert (sweep.verified, sweep.failed_gates) == (2 * samples, [])
    assert verdicts(sweep) == verdicts(whole)
    assert [(one.name, one.fired) for one in sweep.benign] == [(one.name, one.fired) for one in whole.benign]
    assert any(one.fired for one in sweep.benign)
    (half,) = (fault for fault in whole.faults if fault.name == "raw.orders.late_rows.half_newest")
    assert 130 < half.rows < 200


@pytest.mark.slow
def test_a_comparison_keeps_the_old_sample_after_the_data_has_grown(tmp_path):
    project, config = fixture_project("many_orders", tmp_path), faults(BY_HAND[0], inputs=NO_BENIGN)
    old = grade(project, config=config, sample=2500, out=tmp_path / "old")
    query(project / "fixture.duckdb", "insert into raw.items select id + 50000, order_id, 1, 1 from raw.items")
    new = grade(project, config=config, against=tmp_path / "old")
    before, after = ({one.name: one.rows for one in results.sample.inputs} for results in (old, new))
    assert after == before | {"raw.items": 2 * before["raw.items"]}


@pytest.mark.slow
def test_a_test_that_is_red_only_on_the_whole_data_catches_nothing(tmp_path):
    project = fixture_project("many_orders", tmp_path)
    query(project / "fixture.duckdb", "update raw.items set id = 7 where id = 40000")
    twice = {"name": "twice", "input": "raw.items", "kind": "duplicate_rows", "where": "id % 10 = 1"}
    results = grade(project, config=faults(twice, inputs=NO_BENIGN), sample=2500)
    assert verdicts(results) == {"twice": ("missed", None, None)}
    assert [entry.name for entry in results.left_out] == ["unique_stg_items_item_id"]


@pytest.mark.slow
def test_damage_that_only_the_whole_data_shows_is_not_taken_for_none(tmp_path):
    project = fixture_project("many_orders", tmp_path)
    (project / "models/payout.sql").write_text(
        "select case when count(*) > 20000 then sum(amount) else 0 end as amount from {{ ref('stg_orders') }}"
    )
    more = {"name": "more", "input": "raw.orders", "kind": "scale", "column": "amount", "factor": 2}
    (fault,) = grade(project, config=faults(more, inputs=NO_BENIGN, served=["payout"]), sample=2500).faults
    assert (fault.outcome, fault.served, fault.sampled) == ("missed", "changed", False)


@pytest.mark.slow
def test_suggested_limits_come_from_the_whole_data(tmp_path):
    """In the sample a store has two orders a day, which is too few for a test of its volume."""
    project = fixture_project("many_orders", tmp_path)
    down = {"name": "down", "input": "raw.orders", "kind": "drop_partition", "cascade": True}
    config = faults(down | {"where": "store_id = 2 and ordered_at >= '2025-03-30'"})
    (project / "tests/days_have_their_volume.sql").unlink()
    results = dyetest.suggest(project, config=config, sample=2500, max_faults=1, jobs=1).results
    assert results.sample
    assert [(one.name, one.catches) for one in results.suggestions] == [("orders_volume_by_store_id", ["down"])]


def test_a_value_that_repeats_one_outside_the_sample_is_caught(tmp_path):
    project = fixture_project("daily_orders", tmp_path)
    query(
        project / "fixture.duckdb",
        "create table raw.bills as select n as id, n % 500 as buyer_id, 'B' || n as code from range(5000) t(n)",
    )
    (project / "models/bills.sql").write_text("select * from {{ source('billing', 'bills') }}")
    (project / "models/bills.yml").write_text(
        "sources: [{name: billing, schema: raw, tables: [{name: bills}]}]\n"
        "models: [{name: bills, columns: [{name: code, data_tests: [unique]}]}]"
    )
    reused = {"name": "reused", "input": "billing.bills", "kind": "set_constant", "column": "code", "value": "B777"}
    config = faults(reused | {"where": "id = 5"}, inputs={"billing.bills": {"key": ["id"], "entity": "buyer_id"}})
    (fault,) = grade(project, config=config, sample=100, select="+bills").faults
    assert (fault.outcome, fault.on_whole_data) == ("caught", ["unique_bills_code"])
