"""The ledger and the lineage on the sample."""

import json
import subprocess

import pytest
import yaml

from builds import Warehouse, failed
from dyetest import ConfigError
from dyetest.meter.trace import trace_back, trace_forward
from support import BIN, ROOT, TESTS, warehouse

TABLES = [
    "dataset",
    "dataset_version",
    "assertion",
    "assertion_version",
    "verdict",
    "dataset_state",
    "baseline",
    "quarantine_batch",
    "corruption_window",
    "override",
    "debt_item",
    "suspect_mark",
]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    built = Warehouse(warehouse(tmp_path_factory.mktemp("ledger")))
    assert built.build() == {}
    return built


def judgements(built):
    return {name: built.ledger(name) for name in TABLES if name != "dataset"}


def test_the_tables_are_those_of_format_1():
    """Rows are written by position, so other columns in a released table need a new format and a migration."""
    sources = [yaml.safe_load(file.read_text())["sources"][0] for file in ROOT.glob("models/ledger/*.yml")]
    declared = {
        table["name"]: ", ".join(f"{column['name']} {column['data_type']}" for column in table["columns"])
        for source in sources
        for table in source["tables"]
    }
    assert declared.items() >= json.loads((TESTS / "formats/ledger-1.json").read_text()).items()
    assert [[table["name"] for table in source["tables"]] for source in sources if source["name"] == "dyetest"] == [
        TABLES
    ]


def test_every_check_has_a_verdict_and_an_owner(sample):
    assert sample.ledger("verdict", "outcome, format, count(*) over ()")[0] == ("pass", 1, 23)
    owners = dict(sample.ledger("assertion", "name, owner"))
    assert (owners["uniqueness"], owners["distribution"]) == ("pipeline", "reporting")
    assert sample.ledger("dataset_state", "distinct state") == [("good",)]
    assert sample.ledger("dataset_version", "row_count, watermark, deliveries", "dataset_id like '%.fct_cons%'") == [
        (2200, "2026-12", "1")
    ]


def test_a_baseline_leaves_out_the_period_that_is_judged(sample):
    sizes = [size for (size,) in sample.query("select count(*) from sample_readings group by region, period")]
    columns = "trained_from, trained_to, points, minimum, maximum"
    assert sample.ledger("baseline", columns, "metric = 'count(*)' and points > 11") == [
        ("2026-01", "2026-11", 55, min(sizes), max(sizes))
    ]


def test_a_full_refresh_of_unchanged_data_adds_and_loses_nothing(sample):
    before = judgements(sample)
    assert sample.build("--full-refresh") == {}
    assert judgements(sample) == before


def test_lineage_links_every_stage(sample):
    links = dict(sample.query("select to_stage, count(*) from row_lineage group by 1"))
    assert links == {"screen": 2400, "dedupe": 2400, "consumption": 4400, "summary": 2200, "serve": 55}


def test_a_cell_traces_back_to_lines_that_add_up_to_it(sample):
    found = trace_back(sample.dbt, sample.folder, "kuzey", "2026-07", 0)
    lines = (ROOT / "seeds/sample_readings.csv").read_text().splitlines()
    assert len(found["readings"]) == 92
    for one in found["readings"]:
        assert lines[one["source_line"] - 1].startswith(f"{one['subscriber']},{one['period']},kuzey,")
    used = sum(one["index"] * (1 if one["period"] == "2026-07" else -1) for one in found["readings"])
    assert [used] == [cell["consumption"] for cell in found["cells"]] == [1251]
    with pytest.raises(ConfigError, match="Did you mean 'kuzey'"):
        trace_back(sample.dbt, sample.folder, "kuzy", None, 0)


@pytest.mark.parametrize(
    ("subscriber", "period", "lost_at", "fed"),
    [("A002", "2026-07", None, 2), ("A002", "2026-01", "consumption", 1), ("it's not", "2026-07", "source", 0)],
)
def test_a_reading_traces_forward(sample, subscriber, period, lost_at, fed):
    found = trace_forward(sample.dbt, sample.folder, subscriber, period)
    assert (found["lost_at"], len(found["feeds"])) == (lost_at, fed)


@pytest.mark.parametrize(
    ("operation", "arguments", "message"),
    [
        ("grant_override", {"check": "uniqueness", "reason": " "}, "Give a `reason`"),
        ("grant_override", {"check": "uniqueness", "reason": "why not"}, "nothing to let through"),
        ("clear_mark", {"dataset": "rpt_region_mean"}, "Give a `reason`"),
        ("clear_mark", {"dataset": "rpt_region_mean", "reason": "looked"}, "no such mark"),
    ],
)
def test_an_operation_needs_a_reason_and_a_cause(sample, operation, arguments, message):
    with pytest.raises(ConfigError, match=message):
        sample.dbt.call(operation, by="the test", **arguments)


def test_a_changed_rule_supersedes_its_verdict_and_a_halt_at_the_summary_holds(sample):
    served = sample.table("rpt_region_month")
    first = sample.ledger("verdict", where="assertion_id like '%/distribution'")
    # No cell is within less than nothing of its approved value.
    statuses = sample.build("--select", "fct_region_summary+", distribution_tolerance=-1)
    assert (failed(statuses), statuses["rpt_region_mean"], statuses["rpt_region_month"]) == (
        ["distribution"],
        "skipped",
        "skipped",
    )
    assert sample.table("rpt_region_month") == served
    assert sample.ledger("verdict", where="assertion_id like '%/distribution' and revision = 1") == first
    assert sample.ledger("verdict", "supersedes, outcome, failing_rows", "revision = 2") == [(first[0][0], "fail", 55)]
    assert sample.ledger("ledger_states", "state", "dataset = 'rpt_region_mean'") == [("held",)]


def test_a_late_month_differs_from_a_broken_table(sample):
    sample.query("delete from sample_readings where period = '2026-07' and region = 'kuzey'")
    source = ("--select", "meter_deliveries", "meter_readings")
    states = ("ledger_states", "distinct state", "dataset = 'meter_readings' and partition_key ")
    assert failed(sample.build_halting(*source)) == ["partition_period"]
    assert [sample.ledger(*states[:2], f"{states[2]} {which} '2026-07'") for which in "=>"] == [
        [("late",)],
        [("good",)],
    ]
    sample.query("delete from sample_readings where subscriber > 'A100'")
    assert "row_count" in failed(sample.build_halting(*source))
    assert sample.ledger(*states[:2], states[2] + "is not null") == [("broken",)]


def test_a_later_format_is_left_alone(sample):
    sample.query("update main_dyetest.dataset set format = 2")
    with pytest.raises(ConfigError, match=r"has format 2.*Upgrade dyetest"):
        sample.dbt.call("open_ledger")


def build_until(project, words, times):
    """Kills dbt when its log has shown these words so many times."""
    arguments = [BIN / "dbt", "build", "--debug", "--exclude-resource-type", "unit_test"]
    with subprocess.Popen(arguments, cwd=project, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout:
            times -= words in line
            if not times:
                process.kill()
                return
    raise AssertionError(f"The build ended before {words}")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "times"),
    [
        ("create table if not exists", 5),
        ('insert into "warehouse"."main_dyetest"."dataset_state"', 1),
        *(
            pytest.param(words, 1, marks=pytest.mark.long)
            for words in [
                "OK created sql table model main.fct_consumption",
                "create or replace temporary view dyetest_checks",
                'insert into "warehouse"."main_dyetest"."verdict"',
                'insert into "warehouse"."main_dyetest"."event"',
            ]
        ),
    ],
)
def test_the_next_build_completes_what_a_killed_one_left(tmp_path, words, times):
    killed = Warehouse(warehouse(tmp_path))
    build_until(killed.folder, words, times)
    assert killed.build() == {}
    results = json.dumps(killed.ledger("verdict", "distinct revision, outcome, count(*) over ()"))
    assert results == '[[1, "pass", 23]]'
    assert killed.ledger("dataset_version", "distinct version_number") == [(1,)]
    assert killed.ledger("dataset_state", "distinct state") == [("good",)]
