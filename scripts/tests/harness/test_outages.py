"""Rows that are lost take their parts along, and every sweep tries the outages."""

from collections import Counter

import duckdb
import pytest

import dyetest
from dyetest import ConfigError, Fault
from dyetest.harness.changes.cascade import children_left
from dyetest.harness.changes.corrupt import corrupt
from dyetest.harness.model.config import load_config
from dyetest.harness.planning.ownership import with_links
from dyetest.harness.planning.row_choices import strikes_newest
from planned import roles_of, swept
from support import by_name, faults, fixture_project, grade, query

DAY = "cast(n as integer)"
SHOP = {
    "stores": (4, f"date '2020-01-01' + 90 * {DAY} as opened_on, n / 100 as tax_rate"),
    "customers": (300, f"'Name ' || n as name, date '2025-01-01' + {DAY} // 9 as joined_on, 5 * n as balance"),
    "orders": (
        960,
        """n % 300 as customer_id, n % 4 as store_id, ['new', 'paid', 'sent', 'back', 'lost'][1 + n % 5] as status,
        timestamp '2025-01-01' + to_hours(n) as placed_at, 100 + n as subtotal, 10 + n // 10 as tax""",
    ),
    "items": (1920, "n // 2 as order_id, 1 + n % 3 as quantity"),
    "toppings": (960, "2 * n as item_id"),
    "reviews": (100, f"9 * n as order_id, date '2025-06-01' + {DAY} as written_on"),
}


@pytest.fixture
def shop():
    with duckdb.connect(config={"threads": 1}) as db:
        for name, (rows, columns) in SHOP.items():
            db.execute(f"create table {name} as select n as id, {columns} from range({rows}) as t (n)")
        yield db, *roles_of(db, SHOP)


def rows_left(shop, fault):
    db, baseline, roles = shop
    fault, tables = with_links(fault, roles, baseline.scope.aliases, False), baseline.tables
    select = corrupt(db, tables[fault.input], fault, tables).select
    selects = {fault.input: select} | children_left(db, tables, fault.input, select, fault.links)
    return {name: db.execute(f"select count(*) from ({select})").fetchall()[0][0] for name, select in selects.items()}


def test_a_cascade_follows_every_reference_or_the_named_ones(shop):
    lost = {"name": "f", "input": "stores", "kind": "drop_rows", "where": "id = 1"}
    everything = {"stores": 3, "orders": 720, "items": 1440, "toppings": 720, "reviews": 75}
    assert rows_left(shop, Fault(**lost, cascade="true")) == everything
    assert rows_left(shop, Fault(**lost, cascade="orders")) == {"stores": 3, "orders": 720}
    with pytest.raises(ConfigError, match="no reference leads from customers to stores"):
        rows_left(shop, Fault(**lost, cascade=["customers"]))
    with pytest.raises(ConfigError, match=r"no input of this run refers to toppings.*references"):
        rows_left(shop, Fault(**lost | {"input": "toppings"}, cascade=True))


def test_planned_losses_take_parts_along_and_nothing_else(shop):
    losses = [fault for fault in swept(shop[0], shop[2], 400) if fault.kind in ("drop_rows", "empty_load", "stale")]
    assert {(fault.input, str(fault.cascade)) for fault in losses} == {
        ("orders", "['items', 'toppings']"),
        ("items", "True"),
        *((name, "None") for name in ("stores", "customers", "toppings", "reviews")),
    }


@pytest.mark.parametrize("show_values", [True, False])
def test_a_small_budget_has_the_outages_and_money_in_cents(shop, show_values):
    first = {fault.name: fault for fault in swept(shop[0], shop[2], 25, show_values=show_values)}
    store_down = first["orders.drop_partition.all_group_recent"]
    assert store_down.about == "one store in the newest 7 days"
    assert rows_left(shop, store_down) == {"orders": 960 - 42, "items": 1920 - 84, "toppings": 960 - 42}
    assert rows_left(shop, first["orders.late_rows.half_newest"])["orders"] == 960 - 12
    assert rows_left(shop, first["orders.drop_period.all_middle"])["orders"] == 960 - 24
    assert rows_left(shop, first["items.stale.all_recent"]) == {"items": 1920 - 336, "toppings": 960 - 168}
    assert rows_left(shop, first["toppings.stale.all_recent"]) == {"toppings": 960 - 168}
    cents = first["orders.subtotal.scale_money.all_newest"]
    assert cents.story() == "subtotal and tax were multiplied by 100 (the newest day)"


def test_the_budget_goes_to_facts_and_still_tries_the_rest(shop):
    planned = swept(shop[0], shop[2], 150)
    assert swept(shop[0], shop[2], 40) == planned[:40]
    assert {fault.input for fault in planned[:40]} == set(SHOP)
    by_input = Counter(fault.input for fault in planned)
    assert by_input["orders"] > by_input["stores"] + by_input["customers"]
    assert sum(fault.column == "name" for fault in planned) <= 2
    assert 1 <= sum(fault.kind in ("rename_column", "drop_column", "retype") for fault in planned) <= 10
    assert "items.quantity.scale_up.all_newest" in {fault.name for fault in planned}


def test_new_data_outdates_a_fault_in_the_newest_days(shop):
    db, _, roles = shop
    newest = [
        fault
        for fault in swept(db, roles, 60)
        if "the newest" in fault.about and roles[fault.input].is_within(roles["orders"])
    ]
    assert all(strikes_newest(db, roles[fault.input], fault) for fault in newest)
    db.execute("update orders set placed_at = placed_at + interval 6 day")
    later = roles_of(db, SHOP)[1]
    assert len(newest) > 10 and not any(strikes_newest(db, later[fault.input], fault) for fault in newest)


@pytest.mark.slow
def test_no_test_is_credited_with_orphans_that_an_outage_would_not_leave(tmp_path):
    project = fixture_project("related_inputs", tmp_path)
    lost = {"input": "raw.orders", "kind": "drop_rows", "where": "id between 10 and 19"}
    config = faults(lost | {"name": "alone"}, lost | {"name": "together", "cascade": True})
    before = grade(project, config=config, sweep=True, max_faults=11, verify=4, out=tmp_path / "before")
    alone, together = before.faults[:2]
    assert before.failed_gates == [] and before.verified == 4
    assert (alone.detector, together.outcome) == ("payment_has_order", "missed")
    assert (together.rows, together.row_counts["orders"], together.row_counts["payments"]) == (10, 110, 110)
    assert {"raw.orders", "raw.payments"} <= together.differences.keys()
    assert together.story == "rows were lost, along with the related rows of raw.payments"

    part = grade(project, config=faults(together.definition), select="orders", engine="dbt", out=tmp_path / "part")
    assert "raw.payments" not in {found.name for found in part.inputs}
    assert (by_name(part)["together"].outcome, by_name(part)["together"].row_counts["payments"]) == ("missed", 110)

    query(
        project / "fixture.duckdb",
        """insert into raw.orders select id + 120, buyer, placed_at + interval 20 day, status, total from raw.orders;
        insert into raw.payments select id + 120, order_id + 120, amount from raw.payments""",
    )
    plan = dyetest.plan(project, config=load_config(tmp_path / "before" / "plan.yml"))
    assert plan.faults[1].children == ["raw.payments"]
    after = by_name(grade(project, against=tmp_path / "before" / "results.json", max_faults=11))
    assert (after["together"].outcome, after["together"].row_counts["payments"]) == ("missed", 230)
    assert "2025-02-03" in after["raw.payments.stale.all_recent"].definition["where"]
