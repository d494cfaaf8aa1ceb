"""Files as electricity meters give them, each in a region of its own, and a warehouse that holds them all."""

from datetime import UTC, date, datetime, timedelta, timezone

from builds import failed
from dyetest.meter.load.loading import load

MONTH_ENDS = ["2026-08-31", "2026-09-30", "2026-10-31", "2026-11-30"]
CLOCKS_GO_BACK = datetime(2026, 10, 25, 1, tzinfo=UTC)


def rows(region, reads, subscriber="A", **constants):
    shared = {"subscriber": f"{region}/{subscriber}", "region": region, "unit": "kWh", **constants}
    return [shared | {"read_date": moment, "index": index} for moment, index in reads]


def monthly(region, indexes, **constants):
    return rows(region, zip(MONTH_ENDS, indexes, strict=False), **constants)


def british_hours(first, count):
    moments = (first + timedelta(hours=number) for number in range(count))
    return [one.astimezone(timezone(timedelta(hours=one < CLOCKS_GO_BACK))).isoformat() for one in moments]


def solar(region, noon=-6):
    days = (date(2026, 10, 1) + timedelta(number) for number in range(61))
    hours = {"00": 2, "06": 3, "12": noon, "18": 4}
    return rows(region, [(f"{day} {hour}:00", use) for day in days for hour, use in hours.items()], index_kind="usage")


def two_rates(region, column):
    day, night = range(20000, 21000, 300), range(8000, 8400, 100)
    return [
        monthly(region, day, meter_id=region, **{column: "day"}),
        monthly(region, night, meter_id=region, **{column: "night"}),
    ]


OCTOBER = british_hours(datetime(2026, 9, 30, 23, tzinfo=UTC), 745)
USAGE = [(hour, number % 3 + 1) for number, hour in enumerate(OCTOBER)]
IN_UTC = [(datetime.fromisoformat(hour).astimezone(UTC).isoformat(), use) for hour, use in USAGE[24:]]
QUARTERS = [f"2026-10-25T01:{minute}:00+0{offset}:00" for offset in (1, 0) for minute in ("00", "15", "30", "45")]
FIRSTS = [f"2026-{month:02}-01 00:00:00" for month in range(8, 13)]
BACKWARDS = [1000, 1200, 1100, 950]
FILES = [
    solar("solar"),
    *two_rates("registers", "register"),
    rows("repeated hour", USAGE, index_kind="usage"),
    rows("midnight", zip(FIRSTS, [1000, 1310, 1910, 2840, 4040], strict=True)),
    monthly("net", BACKWARDS, index_kind="net"),
    rows("quarter hours", [(moment, 500 + number) for number, moment in enumerate(QUARTERS)]),
    rows("sent again in UTC", USAGE, index_kind="usage"),
    rows("sent again in UTC", IN_UTC, index_kind="usage"),
    monthly("named later", [100, 130], meter_id="N"),
    monthly("named later", [100, 130, 161, 191], meter_id="N", register="1")[2:],
    *(
        rows("new tenant", zip(days, indexes, strict=True), tenant, meter_id="T", register=register)
        for register, first, second in [("day", (500, 530), (560, 590)), ("night", (100, 110), (120, 130))]
        for tenant, days, indexes in [("A", MONTH_ENDS[:2], first), ("B", MONTH_ENDS[2:], second)]
    ),
    2 * monthly("copied", [100, 130, 161, 191]),
    monthly("contradicted", [100, 130, 161, 191]) + monthly("contradicted", [100, 135])[1:],
    monthly("corrected", [100, 130, 160, 190]),
    monthly("corrected", [100, 131, 162, 193]),
    # The rest are in doubt.
    monthly("undeclared", BACKWARDS),
    *two_rates("tariffs", "tariff"),
    monthly("export register", [100, 130], register="Export"),
    solar("unreadable", noon="?"),
    solar("one for many"),
    rows("one for many", [("2026-10-05", 1)], index_kind="usage"),
]
TOTALS = {
    "solar": {"2026-10": 93, "2026-11": 90},
    "registers": {"2026-09": 400, "2026-10": 400, "2026-11": 400},
    "repeated hour": {"2026-10": 1489},
    "midnight": {"2026-08": 310, "2026-09": 600, "2026-10": 930, "2026-11": 1200},
    "net": {"2026-09": 200, "2026-10": -100, "2026-11": -150},
    "quarter hours": {"2026-10": 7},
    "sent again in UTC": {"2026-10": 1489},
    "named later": {"2026-09": 30, "2026-10": 31, "2026-11": 30},
    "new tenant": {"2026-09": 40, "2026-10": 40, "2026-11": 40},
    "copied": {"2026-09": 30, "2026-10": 31, "2026-11": 30},
    "contradicted": {"2026-09": 30, "2026-10": 31, "2026-11": 30},
    "corrected": {"2026-09": 31, "2026-10": 31, "2026-11": 31},
}


def deliver(warehouse, files, name="file"):
    texts = ("\n".join(",".join(map(str, row)) for row in [file[0], *map(dict.values, file)]) for file in files)
    load(warehouse.options, [warehouse.file(text, f"{name}_{number}.csv") for number, text in enumerate(texts)])


def build_electricity(warehouse, *excluded):
    """With the unit tests, some of which run only on the landing table."""
    warehouse.vars = {"as_of": "2026-12-20", "min_subscribers": 1}
    deliver(warehouse, FILES)
    results = warehouse.dbt.build("--exclude", "config.severity:warn", *excluded)
    statuses = {name: status for name, (status, _) in results.items()}
    assert not failed(statuses), "\n".join(f"{name}: {results[name][1]}" for name in failed(statuses))
    return warehouse
