"""Deliveries as they really come, built with real dbt: late, in litres, with other columns, corrected, withdrawn."""

import random
import shutil

import pytest

from builds import CAMBRIDGE_MEANS, JULY, SAMPLE, STAGES, WITHOUT_LEDGER, Warehouse, failed
from deliveries import Landing
from dyetest.meter.load.landing import withdraw
from dyetest.meter.load.loading import load
from support import long, real_data, reference

pytestmark = pytest.mark.slow

SUMMARY = sorted(
    ((row["region"], row["period"], int(row["consumption"])) for row in reference("summary.csv")), key=repr
)


@pytest.fixture(scope="module")
def parsed(tmp_path_factory):
    warehouse = Warehouse.new(tmp_path_factory.mktemp("deliveries"))
    warehouse.vars = WITHOUT_LEDGER | {"as_of": "2027-01-15"}
    return warehouse, Landing.new(tmp_path_factory.mktemp("blank"))


@pytest.fixture
def warehouse(parsed):
    return parsed[0].emptied(parsed[1])


def summary(warehouse):
    return warehouse.table("rpt_region_month", "region, period, cast(consumption as bigint)")


def test_late_readings_then_litres_then_a_correction(warehouse):
    late = f"{JULY} and subscriber <= 'A040'"
    warehouse.deliver("year.csv", f"from {SAMPLE} where not ({late})")
    assert warehouse.build_halting() == {}
    # The late meters' use is spread over July and August.
    spread = summary(warehouse)
    assert {period for _, period, _ in set(SUMMARY) - set(spread)} == {"2026-07", "2026-08"}
    assert warehouse.table("rpt_region_month", "distinct share_covered") == [(1,)]

    warehouse.deliver("late_litres.csv", f"select * replace (index * 1000 as index) from {SAMPLE} where {late}")
    assert warehouse.build_halting() == {}
    assert (summary(warehouse), warehouse.table("quarantine", "count(*)")) == (spread, [(40,)])
    warehouse.deliver("late.csv", f"from {SAMPLE} where {late}")
    assert warehouse.build_halting() == {}
    assert summary(warehouse) == SUMMARY
    assert warehouse.messages["stg_readings_screened"] == "OK 240", "only July is built again"

    warehouse.deliver("litres.csv", f"select * replace (index * 1000 as index) from {SAMPLE} where {JULY}")
    # A correction that is rejected must not uncover the litres.
    warehouse.deliver("renamed.csv", f"select * rename (index as index_value) from {SAMPLE} where {JULY}")
    # Nor must one that leaves a single meter out.
    warehouse.deliver("most.csv", f"from {SAMPLE} where {JULY} and subscriber <> 'A117'")
    assert warehouse.build_halting() == {}
    assert warehouse.table(
        "quarantine", "subscriber, source_file", "check_name = 'held_files' or reason like '%high'"
    ) == [("A117", "litres.csv")]

    warehouse.deliver("july.csv", f"from {SAMPLE} where {JULY}")
    assert warehouse.build() == {}
    assert summary(warehouse) == SUMMARY
    assert warehouse.table("int_readings_deduped", "distinct source_file", JULY) == [("july.csv",)]


def test_a_new_column_blocks_nothing_and_a_renamed_one_only_its_delivery(warehouse):
    warehouse.deliver("spring.csv", f"from {SAMPLE} where period < '2026-07'")
    warehouse.deliver("autumn.csv", f"select *, 'x' as note from {SAMPLE} where period > '2026-07'")
    warehouse.deliver("renamed.csv", f"select * rename (index as index_value) from {SAMPLE} where {JULY}")
    assert failed(warehouse.build()) == ["newest_delivery"]
    assert warehouse.table("stg_readings_screened", "count(*)") == [(2200,)]
    assert warehouse.table("quarantine", "distinct period, check_name, reason, count(*) over ()") == [
        ("2026-07", "schema", "index is missing", 200)
    ]
    assert warehouse.query("select problem from main_dbt_test__audit.delivered_columns") == [
        ("renamed.csv has no column index",)
    ]

    warehouse.deliver("july.csv", f"select *, 'x' as note from {SAMPLE} where {JULY}")
    assert warehouse.build_halting() == {}
    assert (warehouse.table("quarantine"), summary(warehouse)) == ([], SUMMARY)
    assert warehouse.table("meter_readings", "count(note)") == [(1200,)]


def test_good_rows_go_on_and_mended_ones_leave_quarantine(warehouse):
    rows = (
        "A,2026-06,n,10,m3\nA,2026-07,n,n/a,m3\nB,2026-06,n,20,m3\n,2026-07,n,25,m3\nC,2026-06,n,5,m3\nC,Juli?,n,6,m3\n"
    )
    warehouse.load(f"subscriber,period,region,index,unit\n{rows}D,2026-06,n,1,m3\n", "first.csv")
    warehouse.load("subscriber,period,region,index,unit\nD,2026-07,n,2,m3\nE,2026-07,,1,m3\nF,2026-07,,1,m3\n", "2.csv")
    assert failed(warehouse.build_halting()) == ["newest_delivery"]
    assert warehouse.table("quarantine", "delivery, source_line, check_name, unreadable") == [
        (1, 3, "readable", '{"index": "n/a"}'),
        (1, 5, "schema", None),
        (1, 7, "readable", '{"period": "Juli?"}'),
        (2, 2, "whole_delivery", None),
        (2, 3, "schema", None),
        (2, 4, "schema", None),
    ]
    warehouse.load("subscriber,period,region,index,unit\nA,2026-07,n,11,m3\nB,2026-07,n,25,m3\nC,2026-07,n,6,m3\n")
    withdraw(warehouse.options, "2", "sent by mistake")
    assert warehouse.build_halting() == {}
    assert (warehouse.table("quarantine"), summary(warehouse)) == ([], [("n", "2026-07", 7)])


def test_real_meters(warehouse):
    header = "subscriber,region,read_date,index,unit,meter_id,digits,read_type\n"
    warehouse.load(
        header + "twice,twice,2026-06-30,100,m3,,,\ntwice,twice,2026-07-31,131,m3,,,\n"
        "swap,swap,2026-06-30,55206,m3,old,,\nswap,swap,2026-07-10,55210,m3,old,,\n"
        "swap,swap,2026-07-10,0,m3,new,,\nswap,swap,2026-07-31,12,m3,new,,\nswap,swap,2026-08-31,30,m3,new,,\n"
        "roll,roll,2026-06-30,99990,m3,,5,\nroll,roll,2026-07-31,15,m3,,5,\n"
        "guess,guess,2026-05-31,100,m3,,,actual\nguess,guess,2026-06-30,150,m3,,,estimated\n"
        "guess,guess,2026-07-31,140,m3,,,actual\n"
        "m3,units,2026-06-30,1,m3,,,\nm3,units,2026-07-31,3,m3,,,\n"
        "L,units,2026-06-30,1,m3,,,\nL,units,2026-07-31,1500,L,,,\n"
        "kWh,units,2026-06-30,10,kWh,,,\nkWh,units,2026-07-31,17,kWh,,,\n"
        "fall,fall,2026-06-30,55206,m3,,,\nfall,fall,2026-07-31,12,m3,,,\nfall,fall,2026-08-31,20,m3,,,\n"
        "pair,pair,2026-06-30,110,m3,A,,\npair,pair,2026-06-30,600,m3,B,,\npair,pair,2026-07-31,120,m3,A,,\n"
        "order,order,2026-06-30,100,m3,old,,\norder,order,2026-07-31,12,m3,new,,\n"
    )
    warehouse.load(header + "twice,twice,2026-07-10,110,m3,,,\n", "later.csv")
    work_order = "order,2026-07,order,104,m3,old\norder,2026-07,order,0,m3,new\n"
    warehouse.load("subscriber,period,region,index,unit,meter_id\n" + work_order, "order.csv")
    assert failed(warehouse.build()) == []
    assert warehouse.table("rpt_region_month", "region, period, cast(consumption as double), unit") == [
        ("fall", "2026-08", 8, "m3"),
        ("guess", "2026-06", 50, "m3"),
        ("guess", "2026-07", -10, "m3"),
        ("order", "2026-07", 16, "m3"),
        ("pair", "2026-07", 10, "m3"),
        ("roll", "2026-07", 25, "m3"),
        ("swap", "2026-07", 16, "m3"),
        ("swap", "2026-08", 18, "m3"),
        ("twice", "2026-07", 31, "m3"),
        ("units", "2026-07", 2.5, "m3"),
        ("units", "2026-07", 7, "kWh"),
    ]
    assert warehouse.table("rpt_region_month", "region, period", "share_estimated = 1") == [("guess", "2026-06")]
    assert warehouse.table("quarantine", "subscriber, period, check_name") == [("fall", "2026-07", "counter_falls")]
    assert warehouse.query("select subscriber from main_dbt_test__audit.counter_falls") == [("fall",)]

    warehouse.query("delete from fct_consumption where subscriber = 'roll'")
    assert failed(warehouse.build("--select", "accounted_rows")) == ["accounted_rows"]
    assert warehouse.query("select stage from main_dbt_test__audit.accounted_rows") == [("summary",)]


def test_a_build_catches_up_with_replacements_that_a_selection_left_out(warehouse):
    header = "subscriber,period,region,index,unit,meter_id\n"
    warehouse.load(header + "A,2026-06,n,10,m3,M\nA,2026-07,n,19,m3,M\n", "first.csv")
    models = ("--exclude-resource-type", "test")
    assert warehouse.build(*models) == {}
    warehouse.load(header + "A,2026-07,n,12,m3,M\n", "correction.csv")
    assert warehouse.build(*models, "--exclude", "meter_replacements") == {}
    assert warehouse.build(*models) == {}
    assert warehouse.table("stg_readings_screened", "delivery, period", "not is_current") == [(1, "2026-07")]


def cambridge_months(warehouse):
    readings = f"read_csv('{real_data('cambridge_meter_readings.csv')}')"
    months = [f"{year}-{month:02}" for year in range(2018, 2023) for month in range(1, 13)]
    return [warehouse.write(f"{month}.csv", f"from {readings} where period = '{month}'") for month in months]


@pytest.mark.long
def test_real_months_out_of_order_and_twice_serve_the_same(warehouse):
    files, chance = cambridge_months(warehouse), random.Random(7)
    files += chance.sample(files, 10)
    chance.shuffle(files)
    for part in (files[:35], files[35:]):
        load(warehouse.options, part)
        assert warehouse.build_halting() == {}
    assert warehouse.table("rpt_region_mean", "region, mean_consumption") == CAMBRIDGE_MEANS
    assert warehouse.table("meter_readings", "count(*)") == [(9648,)]
    # To the last unit. Thirteen meters were away for more than a year.
    [(counted, served, lost)] = warehouse.query("""
        select
            (select sum(span) from (select max(index) - min(index) as span from meter_readings group by subscriber)),
            (select sum(consumption) from rpt_region_month),
            (select sum(volume) from int_readings_unpaired)
    """)
    assert (counted, lost) == (served + lost, 544_883)


@pytest.mark.long
def test_real_months_in_order_never_halt(warehouse):
    for file in cambridge_months(warehouse):
        load(warehouse.options, [file])
        assert warehouse.build_halting() == {}, file.name
    assert warehouse.table("rpt_region_mean", "region, mean_consumption") == CAMBRIDGE_MEANS


def random_delivery(chance):
    """A few months of a few meters, with every kind of trouble."""
    lines = ["subscriber,period,region,index,unit,meter_id,read_date,read_type"]
    factor = 1000 if chance.random() < 0.1 else 1
    blanks = chance.choice([0, 0.1, 0.1, 0.8])
    for month in chance.sample(range(1, 8), chance.randint(1, 5)):
        for meter in chance.sample(range(1, 7), chance.randint(1, 6)):
            index = chance.choices([1000 * meter + 10 * month + chance.randrange(10), 3], [12, 1])[0] * factor
            day = chance.choice(["", "", f"2026-{month:02}-10", f"2026-{month:02}-28"])
            row = [f"S{meter}", f"2026-{month:02}", f"R{meter % 2}", str(index), "m3"]
            if chance.random() < blanks:
                row[chance.randrange(4)] = ""
            lines.append(",".join([*row, chance.choice(["", "", "", "M"]), day, chance.choice(["", "estimated"])]))
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("seed", [1, *long(2, 3, 4, 5, 6, 7)])
def test_every_green_build_equals_a_full_refresh(warehouse, tmp_path, seed):
    chance, live, compared = random.Random(seed), [], 0
    database, kept = warehouse.folder / "warehouse.duckdb", tmp_path / "kept.duckdb"
    while compared < (3 if seed == 1 else 6):
        for _ in range(chance.randint(1, 2)):
            if len(live) > 1 and chance.random() < 0.35:
                withdraw(warehouse.options, str(live.pop(chance.randrange(len(live)))), "by chance")
            else:
                live.append(warehouse.load(random_delivery(chance)).delivery)
        if chance.random() < 0.2:
            warehouse.build("--select", "+int_readings_deduped", "--exclude-resource-type", "test")
        elif stopped := failed(warehouse.build_halting()):
            assert set(stopped) <= {"newest_delivery"}
            withdraw(warehouse.options, str(live.pop()), "it halts") if live else None
        else:
            built = {name: warehouse.table(name) for name in STAGES}
            shutil.copyfile(database, kept)
            assert warehouse.build("--full-refresh", "--exclude-resource-type", "test") == {}
            assert built == {name: warehouse.table(name) for name in STAGES}
            shutil.copyfile(kept, database)
            compared += 1
