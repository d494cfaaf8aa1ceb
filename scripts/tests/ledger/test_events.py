"""One cause is one event, and its end is another. Real dbt, on a small project that installs the package."""

import json

import pytest

from dyetest.common.options import dbt_options
from dyetest.dbt.commands import DbtCommands
from dyetest.meter.notify.events import notify
from support import consumer_project, query

pytestmark = pytest.mark.slow

DATA = """
    create table orders as select 1 as id, 10 as amount, now()::timestamp as loaded_at;
    create table held (cause text, period text, group_value text, "Problem" text);
    create table rates as select 1 as rate;
    create table visits as
    select date '2024-01-01' + to_months(n::int) as month, shop, 100 + n % 3 as visitors
    from range(24) as months (n), (values ('east'), ('west')) as shops (shop);
    create table payments as select timestamp '2026-03-01 12:00' + to_days(n::int) as paid_at, '1' as amount
    from range(3) as days (n);
"""


class Shop:
    def __init__(self, folder):
        self.folder, self.dbt, self.seen = folder, DbtCommands(dbt_options(folder)), 0

    def query(self, sql):
        return query(self.folder / "shop.duckdb", sql)

    def start_again(self):
        for name in ("shop.duckdb", "events.jsonl"):
            (self.folder / name).unlink(missing_ok=True)
        self.seen = 0
        self.query(DATA)

    def sent(self):
        """What `notify` delivers now."""
        file = self.folder / "events.jsonl"
        file.touch()
        assert notify(dbt_options(self.folder), [str(file)], samples=True)[0].problem is None
        events = [json.loads(line) for line in file.read_text().splitlines()[self.seen :]]
        self.seen += len(events)
        return events

    def after(self, change, *selection):
        self.query(change)
        self.statuses = {name: one[0] for name, one in self.dbt.build("--select", *selection).items()}
        return self.sent()


def told(events, *fields):
    return sorted((tuple(event[field] for field in fields) for event in events), key=repr)


@pytest.fixture(scope="module")
def _shop(tmp_path_factory):
    with consumer_project("alerts", tmp_path_factory.mktemp("events")) as folder:
        yield Shop(folder)


@pytest.fixture
def shop(_shop):
    _shop.start_again()
    return _shop


def bad_orders(count):
    return f"insert into orders select 100 + n, -n, now() from range({count}) as added (n)"


def test_a_failure_is_told_when_it_begins_halts_ends_and_comes_back(shop):
    (first,) = shop.after(bad_orders(4), "positive")
    assert told([first], "kind", "action", "count", "observed") == [("failure", "alert", 4, 4)]
    assert [example.split(", loaded")[0] for example in first["examples"]] == [
        f"id=10{n}, amount={-n}" for n in range(3)
    ]
    assert shop.after(bad_orders(1), "positive") == []
    (halt,) = shop.after(bad_orders(1), "positive")
    assert (halt["action"], halt["count"]) == ("halt", 6)
    # A test that can't run has not passed.
    assert told(shop.after("alter table orders rename amount to sum", "positive"), "kind") == [("error",)]
    ends = shop.after("alter table orders rename sum to amount; delete from orders where id > 1", "positive")
    assert told(ends, "kind", "message") == [("resolved", "It runs again."), ("resolved", "The test passes again.")]
    assert halt["event_id"] in [end["resolves"] for end in ends]
    assert told(shop.after(bad_orders(4), "positive"), "kind", "count") == [("failure", 4)]


def test_each_value_of_the_column_cause_is_a_cause(shop):
    def hold(file, rows):
        problem = "it''s {{ x }} × 3"
        return f"insert into held select '{file}', '2026-07', 'r' || n, '{problem}' from range({rows}) as t (n)"

    (first,) = shop.after(hold("north.csv", 30), "held_files")
    assert told([first], "cause", "count", "period", "group_value", "message") == [
        ("north.csv", 30, "2026-07", "r0", "it's {{ x }} × 3")
    ]
    assert first["examples"][1] == "2026-07, r1, it's {{ x }} × 3"
    assert told(shop.after(hold("south.csv", 1), "held_files"), "kind", "cause") == [("failure", "south.csv")]
    ended = shop.after("delete from held where cause = 'north.csv'", "held_files")
    assert told(ended, "kind", "cause", "resolves") == [("resolved", "north.csv", first["event_id"])]


def test_an_anomaly_that_goes_on_is_quiet_and_another_is_not(shop):
    def spike(name, month):
        change = f"update visits set visitors = 900 where shop = '{name}' and month = '{month}-01'"
        return told(shop.after(change, "usual_visits"), "kind", "group_value", "period", "observed", "count")

    assert spike("east", "2025-04") == [("anomaly", "east", "2025-04", 900, 1)]
    assert spike("east", "2025-05") == []
    assert spike("east", "2025-12") == [("anomaly", "east", "2025-12", 900, 3)]
    assert spike("west", "2025-05") == [("anomaly", "west", "2025-05", 900, 4)]


def test_a_partial_success_and_a_failed_unit_test_are_events(shop, monkeypatch):
    selection = ["daily", "doubled", "--event-time-start", "2026-03-01", "--event-time-end", "2026-03-04"]
    monkeypatch.setenv("FACTOR", "3")
    batch, unit = sorted(
        shop.after("update payments set amount = 'x' where day(paid_at) = 2", *selection), key=lambda one: one["kind"]
    )
    assert shop.statuses["daily"] == "partial success"
    assert told([batch], "kind", "dataset", "count", "examples") == [
        ("error", "daily", 1, ["the batch from 2026-03-02 00:00"])
    ]
    assert told([unit], "kind", "check_name", "dataset", "action") == [("failure", "doubles", "doubled", "halt")]
    assert "6" in unit["message"] and "\x1b" not in unit["message"]
    monkeypatch.delenv("FACTOR")
    ends = shop.after("update payments set amount = '1'", *selection)
    assert told(ends, "kind", "dataset") == [("resolved", "daily"), ("resolved", "doubled")]


def test_a_stale_source_is_an_event(shop):
    def aged(days):
        shop.query(f"update orders set loaded_at = now() - interval {days} days")
        shop.dbt._invoke(["source", "freshness"], {})
        return told(shop.sent(), "kind", "check_name", "dataset", "action", "expected_high")

    assert aged(3) == [("failure", "source freshness", "till.orders", "alert", 24)]
    assert aged(4) == []
    assert aged(11) == [("failure", "source freshness", "till.orders", "halt", 240)]
    assert aged(0) == [("resolved", "source freshness", "till.orders", None, None)]


@pytest.mark.parametrize(
    ("flags", "rows"), [(["--warn-error"], 6), (["--warn-error-options", "{error: [LogTestResult]}"], 2)]
)
def test_an_override_holds_under_warn_error_and_is_no_pass(shop, flags, rows):
    selection = ["positive", "revenue", *flags]
    assert told(shop.after(bad_orders(rows), *selection), "action") == [("halt",)]
    shop.dbt.call("grant_override", check="positive", reason="refunds", by="the test")
    assert shop.after("select 1", *selection) == []
    assert shop.statuses["revenue"] == "success"
    assert shop.query("select outcome, failing_rows from main_dyetest.verdict") == [("fail", rows)]
    assert shop.query("select closed_at from main_dyetest.debt_item") == [(None,)]
    # The override still covers this version, which now really passes.
    assert told(shop.after("update orders set amount = 1", *selection), "kind") == [("resolved",)]


def test_what_the_release_told_is_not_told_again(shop):
    """The release's ledger is today's without three tables, and with other ids."""
    spike = "update visits set visitors = 900 where shop = 'east' and month = '2025-04-01'"
    assert len(shop.after(f"{bad_orders(4)}; {spike}", "positive", "usual_visits")) == 2
    as_released = "; ".join(
        [f"drop table main_dyetest.{name}" for name in ("cause", "event_detail", "known_anomaly")]
        + [f"update main_dyetest.{name} set event_id = md5(event_id)" for name in ("event", "event_sent")]
    )
    assert shop.after(as_released, "positive", "usual_visits") == []
    (end,) = shop.after("delete from orders where id > 1", "positive", "usual_visits")
    assert shop.query("select event_id from main_dyetest.event where kind = 'failure'") == [(end["resolves"],)]
    # It has passed since the release told of it.
    assert told(shop.after(f"{as_released}; {bad_orders(4)}", "positive"), "kind") == [("failure",)]
