"""One table of awkward but sound inputs, and how every generic test and dataset command is called on each."""

import json
from dataclasses import dataclass, replace

import pytest
import yaml

from dyetest.common.options import dbt_options
from dyetest.datasets.nodes import open_node
from dyetest.datasets.profiles import find_drift, take_profile
from dyetest.datasets.rules import check_rules
from dyetest.datasets.series import find_anomalies, find_points, measure
from support import ROOT, command

ZONES = ["Europe/Berlin", "UTC", "America/New_York", "Asia/Kolkata", "America/Santiago"]
"""The session's time zone. dbt builds in the first."""


@dataclass(frozen=True)
class Input:
    sql: str
    """Gives a period, a place, a row number within the two, an amount and a rising counter, in this order."""
    grain: str = "day"
    names: tuple[str, ...] = ("moment", "place", "n", "amount", "counter")
    quote: str = ""
    is_live: bool = False
    mean: float | None = 100
    unevaluated: tuple[str, ...] = ()
    """The tests that must fail, because they have nothing to evaluate."""

    @property
    def columns(self):
        return [self.quote + name + self.quote for name in self.names]


def hours(last, period="moment", rows="8"):
    """Six weeks up to `last`."""
    return f"""
        select {period}, place, n, 100, h from (
            select {last} - (1000 - h) * interval '1 hour' as moment, h from generate_series(41, 1000) as hours (h)
        ) as hours
        cross join (values ('east'), ('west')) as places (place)
        inner join generate_series(1, 60) as numbers (n) on n <= {rows}
    """


def days(amount="100", counter="d"):
    return f"""
        select date '2025-05-01' + cast(d as integer), place, n, {amount}, {counter}
        from generate_series(1, 42) as days (d), (values ('east'), ('west')) as places (place),
            generate_series(1, 3) as numbers (n)
    """


SPRING, AUTUMN = "timestamptz '2025-04-01 21:00+00'", "timestamptz '2025-10-28 22:00+00'"
BERLIN = "(moment at time zone 'Europe/Berlin')"
OFFICE_HOURS = f"case when extract(hour from {BERLIN}) between 9 and 16 then 60 else 8 end"
WITH_OFFSET = (
    f"cast({BERLIN} as text) || '+0' || cast(extract(hour from {BERLIN} - (moment at time zone 'UTC')) as text)"
)
NAMES = ("Order Date", "group", "order", "Amount (EUR)", "Owner's Count")
WIDEST = f"cast('{'9' * 38}' as decimal(38, 0))"
INPUTS = {
    "spring_hours": Input(hours(SPRING, rows=OFFICE_HOURS), "hour"),
    "autumn_hours": Input(hours(AUTUMN, rows=OFFICE_HOURS), "hour"),
    "text_with_offsets": Input(hours(SPRING, WITH_OFFSET), "hour"),
    "hours_until_now": Input(hours("date_trunc('hour', current_timestamp)"), "hour", is_live=True),
    "short_day": Input(hours(SPRING, rows="60") + " where h > 41"),
    "long_day": Input(hours(AUTUMN, rows="60") + " where h > 63"),
    "bare_names": Input(days(), names=NAMES),
    "quoted_names": Input(days(), names=NAMES, quote='"'),
    "blank_column": Input(
        days("cast(null as text)"), mean=None, unevaluated=("metric_anomalies", "reconciles", "usual_average")
    ),
    "huge_doubles": Input(
        days("n * cast(1e200 as double precision)", "d * cast(1e200 as double precision)"), mean=2e200
    ),
    "widest_decimals": Input(days(WIDEST), mean=1e38),
}


def calls(name, given):
    """The arguments of each generic test. Inside SQL, a name is quoted as anywhere else."""
    period, place, number, amount, counter = given.columns
    in_sql = f'"{given.names[3]}"'
    itself, timed = f"ref('{name}')", {"period": period, "grain": given.grain}
    recent = timed | {"by": place, "latest": 72 if given.grain == "hour" else 3}
    return {
        "change_anomalies": timed | {"column_name": counter, "by": [place, number], "never": "fall", "factor": number},
        "column_anomalies": timed | {"missing": amount, "categories": place, "formats": [amount]},
        "has_columns": {"columns": {period: "any", place: "text", counter: "number"}},
        "has_fields": {"fields": [period, place, counter]},
        "is_fresh": timed | {"by": place, "max_age": 2 if given.is_live else 999_999},
        "is_number_column": {"column_name": counter},
        "keeps_up_with": timed | {"column_name": counter, "to": itself, "field": counter},
        "metric_anomalies": timed | {"by": place, "metrics": [f"max({in_sql}) * 1"]},
        "no_gaps": timed | {"by": place},
        "reconciles": {"to": itself, "by": place, "metric": f"min({in_sql}) * 1"},
        "row_count_near": {"expected": 100_000, "tolerance": 0.999},
        "same_groups": {"columns": [period, place], "expected": itself},
        "satisfies": {"condition": f"{in_sql} > 0 or abs({in_sql}) > 1", "allow_null": True, "sample_fraction": 0.5},
        "satisfies_overall": {"conditions": f"count(case when 0 >= {in_sql} then 1 end) = 0"},
        "stays_the_same": timed | {"by": [place, number], "columns": [amount]},
        "unique_key": {"columns": [period, place, number]},
        "usual_average": recent | {"column_name": amount},
        "usual_volume": recent | {"at_least": 0.99},
        "volume_anomalies": timed | {"by": place, "sensitivity": 3, "latest": recent["latest"]},
    }


def build(project, output, **environment):
    """Builds each input with every test on it, and gives dbt's results by test."""
    (project / "models").mkdir()
    models = []
    for name, given in INPUTS.items():
        columns = ", ".join(f'"{column}"' for column in given.names)
        (project / f"models/{name}.sql").write_text(f"select * from ({given.sql}) as given ({columns})")
        tests = [
            {f"dyetest.{test}": {"name": f"{name}__{test}", "arguments": arguments}}
            for test, arguments in calls(name, given).items()
        ]
        models.append({"name": name, "data_tests": tests})
    files = {
        "dbt_project.yml": {"name": "sound", "profile": "sound", "models": {"+materialized": "table"}},
        "profiles.yml": {"sound": {"target": "dev", "outputs": {"dev": output}}},
        "packages.yml": {"packages": [{"local": str(ROOT)}]},
        "models/tests.yml": {"models": models},
    }
    for file, content in files.items():
        (project / file).write_text(yaml.safe_dump(content))
    assert command("dbt", "deps", cwd=project).returncode == 0
    built = command("dbt", "build", cwd=project, **environment)
    assert (project / "target/run_results.json").exists(), built.stdout
    results = json.loads((project / "target/run_results.json").read_text())["results"]
    assert [one["message"] for one in results if one["status"] not in ("success", "pass", "fail")] == []
    return {tuple(one["unique_id"].split(".")[2].split("__")): one for one in results if "__" in one["unique_id"]}


def check_generic_tests(results, fetch_in_zone):
    assert {test for _, test in results} == {path.stem for path in ROOT.glob("tests/generic/*.sql")}
    red = {key for key, result in results.items() if result["status"] != "pass"}
    assert red == {(name, test) for name, given in INPUTS.items() for test in given.unevaluated}
    # Only hours, since Berlin's first and last day are not whole in other zones.
    hourly = {key: result["compiled_code"] for key, result in results.items() if INPUTS[key[0]].grain == "hour"}
    timed = {key: sql for key, sql in hourly.items() if "step" in sql}
    assert [(zone, key) for zone in ZONES[1:] for key, sql in timed.items() if fetch_in_zone(zone, sql)] == []


def check_dataset_commands(project, scratch):
    """Through one open project, since dbt takes seconds to parse it."""
    with open_node("bare_names", dbt_options(project_dir=project), scratch) as first:
        keys = [rule for rule in check_rules(first, {}).rules if rule.name.endswith("unique_key")]
        assert [rule.fail_count for rule in keys] == [0]
        for name, given in INPUTS.items():
            data = replace(first, name=name, relation=first.relation.replace("bare_names", name))
            period, place, *_ = given.columns
            amount = f'"{given.names[3]}"'
            profile = take_profile(data)
            assert profile.columns[3].mean == pytest.approx(given.mean), name
            assert find_drift(data, profile) == [], name
            score = check_rules(data, {"rows": f"{amount} > 0", "table": f"max({amount}) > 0"}).quality_score
            assert score == (given.mean is not None), name
            counts = measure(data, period, "count(*)", place, None if given.grain == "hour" else given.grain)
            assert counts.grain == given.grain and all(point.value for point in find_points(counts, None, None)), name
            # The first day's office hours are news, and the days around the change of clocks are not.
            assert [one for one in find_anomalies(counts, 1) if "03-2" in one.period or "10-2" in one.period] == []
            lowest = find_points(measure(data, period, f"min({amount}) * 1", place, given.grain), None, None)
            assert all(point.value for point in lowest) == (given.mean is not None), name
