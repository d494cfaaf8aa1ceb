"""No alert, export or archive says who used how much. The tests follow one utility, in order."""

import json
import re

import pytest

from builds import Warehouse, failed
from dyetest.meter.retention import retain

pytestmark = pytest.mark.slow

MARK = re.compile(r"zqx|7391\d{5}", re.I)
HEADER = "subscriber,period,region,index,unit,owner"
SIZES = {"town": 30, "hill": 30, "Zqxfarm": 2}


def reads(region, months, meters=None):
    suffix = f"{SIZES[region]:02}{len(region)}{ord(region[0])}"
    return [
        f"7391{number:02}{suffix},2026-{month:02},{region},{100 * month + number},m3,Zqx"
        for number in range(meters or SIZES[region])
        for month in months
    ]


def gone(month, index):
    """A subscriber who left early."""
    return f"Zqxgone,2026-{month:02},town,{index},m3,Zqx"


@pytest.fixture(scope="module")
def utility(tmp_path_factory):
    warehouse = Warehouse.new(tmp_path_factory.mktemp("households"))
    warehouse.vars = {"as_of": "2026-07-10", "max_gap_months": 1}
    warehouse.halt_on_duplicates()
    early = [gone(1, 555001), gone(2, 555011), gone(3, 7)]
    warehouse.load("\n".join([HEADER, *early, early[0]]), "twice.csv")
    assert "uniqueness" in failed(warehouse.build())
    warehouse.run("withdraw", "twice.csv", "--reason", "a row came twice")
    lines = [line for region in SIZES for line in reads(region, range(1, 6))]
    june = [
        *reads("town", [6]),
        *reads("hill", [6], meters=10),
        *reads("Zqxfarm", [6]),
        "Zqxbad,2026-06,Zqxfarm,zqx,m3,",
    ]
    warehouse.load("\n".join([HEADER, *early, *lines, *june]), "half_year.csv")
    assert failed(warehouse.build()) == []
    return warehouse


def test_alerts_name_nobody(utility, tmp_path):
    sent = {}
    for name, flags in {"usual": [], "real": ["--samples"]}.items():
        assert utility.run("notify", "--to", tmp_path / f"{name}.jsonl", *flags).exit_code == 0
        sent[name] = (tmp_path / f"{name}.jsonl").read_text()
    assert MARK.search(sent["real"]) and not MARK.search(sent["usual"])
    (twice,) = [
        event
        for event in map(json.loads, sent["usual"].splitlines())
        if (event["check_name"], event["kind"]) == ("uniqueness", "failure")
    ]
    assert re.fullmatch(r".Value \d+. occurs more than once", twice["message"]) and twice["period"] == "2026-01"


def test_a_warning_gives_the_region_the_month_and_what_was_found(utility):
    notes = " ".join(note["text"] for note in utility.json("status")["answer"]["notes"])
    assert re.search(r"hill in June: 20 meters without a read, where up to \d+ is usual \(test missing_del", notes)


def exported(utility, *flags):
    done = utility.run("export", "--json", *flags)
    assert done.exit_code == 0, done.output
    return {(row["region"], row.get("month")) for row in json.loads(done.stdout)}, done.stderr


def test_an_export_leaves_out_what_is_in_doubt_and_what_is_a_household_s(utility):
    everything, _ = exported(utility, "--draft")
    totals, said = exported(utility)
    assert everything - totals == {("hill", "2026-06"), *(("Zqxfarm", f"2026-0{month}") for month in range(2, 7))}
    assert "Left out: hill (2026-06). Meters with no usable read in June: 20 of 30 in hill." in said
    assert "Left out: Zqxfarm (2026-02, " in said and "fewer than 3 subscribers" in said
    assert exported(utility, "--what", "means")[0] == {("town", None)}
    assert exported(utility, "--vars", "{min_subscribers: 2}")[0] == everything - {("hill", "2026-06")}


def test_an_earlier_figure_is_judged_by_the_subscribers_that_it_had_then(utility):
    [(then,)] = utility.query("select max(recorded_at) from served_history")
    utility.load("\n".join([HEADER, *reads("Zqxfarm", range(1, 7), meters=9)]), "farms.csv")
    assert failed(utility.build_halting()) == []
    assert ("Zqxfarm", "2026-05") in exported(utility)[0]
    assert {region for region, _ in exported(utility, "--as-of", then.isoformat())[0]} == {"town", "hill"}
    assert ("Zqxfarm", "2026-05") not in exported(utility, "--what", "restatements")[0]


def tables_with(utility, pattern):
    names = utility.query("select table_schema || '.' || table_name from information_schema.tables")
    return {name for (name,) in names if re.search(pattern, str(utility.query(f"from {name}")))}


def test_a_deleted_subscriber_is_in_no_table(utility):
    assert {"main_dyetest.event", "main_dyetest.verdict"} <= tables_with(utility, "Zqxgone")
    assert retain(utility.dbt, 1, delete=True).is_done
    assert failed(utility.build()) == []
    assert tables_with(utility, "Zqxgone") == set()
    assert utility.ledger(
        "archived_lineage", "distinct subscriber, from_key, from_value", "from_stage <> 'summary'"
    ) == [(None, None, None)]
