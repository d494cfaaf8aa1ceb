"""The five operations on a project's tables give on each engine what they give on DuckDB."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from support import TESTS, command, long
from sweeps import profiles
from throwaway import postgres_query

SALES = """
select
    day,
    till as {{ adapter.quote('Till name') }},
    case when n = 20 and till = 'north' then 9000 else 100 + mod(n * 7, 11) end as amount,
    case when n > 0 then mod(n, 3) = 0 end as is_busy
from {{ ref('days') }}
cross join (select 'north' as till union all select 'south') as tills
"""
SOURCES = """
sources:
  - name: shop
    schema: "{{ target.schema }}"
    tables:
      - name: orders
        identifier: landed
        columns: [{name: status, data_tests: [not_null]}]
"""
WRITES = "-- {{ ref('customers') }}\n{% do run_query('drop table ' ~ target.schema ~ '.cells') %}select 1"
# One process for each engine, since Spark takes long to start.
SCRIPT = """
import sys, dyetest
from pydantic_core import to_json

def attempt(operation, *dataset, **arguments):
    try:
        return operation(*dataset, project_dir=sys.argv[1], target=sys.argv[2], **arguments)
    except dyetest.ConfigError as error:
        return str(error)

series = {"period": "day", "metric": "sum(amount)", "by": "till name"}
found = {
    "writes": attempt(dyetest.validate, "customers"),
    "two_statements": attempt(dyetest.validate, "orders", rules={"odd": "true); select (true"}),
    "never_built": attempt(dyetest.profile, "never_built"),
    "no_column": attempt(dyetest.validate, "orders", rules={"odd": "amunt > 0"}),
    "profile": attempt(dyetest.profile, "sales"),
    "tests": attempt(dyetest.validate, "orders"),
    "source": attempt(dyetest.validate, "shop.orders"),
    "rules": attempt(dyetest.validate, "paid_orders", rules={"big": "amount > 10", "many": "count(*) > 3"}),
    "drift": attempt(dyetest.monitor, "paid_orders", baseline=attempt(dyetest.profile, "landed")),
    "trend": attempt(dyetest.trend, "sales", start="2026-03-20", end="2026-03-21", **series),
    "anomalies": attempt(dyetest.anomalies, "sales", **series),
}
print(to_json(found).decode())
"""


def built(folder, target, environment, stand_in=None):
    project = folder / "project"
    shutil.copytree(TESTS / "projects/tested_orders", project)
    schema = (project / "models/schema.yml").read_text()
    files = {
        "profiles.yml": profiles("tested_orders", stand_in),
        "seeds/days.csv": "n,day\n" + "".join(f"{n},2026-03-{n + 1:02}\n" for n in range(30)),
        "models/schema.yml": SOURCES + schema[schema.index("models:") :],
        "models/sales.sql": SALES,
        "tests/writes.sql": WRITES,
        # dbt-spark would load an empty cell as the word None.
        "seeds/cells.csv": (project / "data/orders.csv").read_text().replace(",,", ",-,").replace(",\n", ",0\n"),
        "models/landed.sql": "select id, customer, nullif(status, '-') as status, nullif(amount, 0) as amount "
        "from {{ ref('cells') }}",
        "models/orders.sql": "select * from {{ ref('landed') }}",
    }
    for name, text in files.items():
        (project / name).write_text(text)
    arguments = ["--target", target, "--exclude", "never_built", "resource_type:test"]
    done = command("dbt", "build", *arguments, cwd=project, **environment)
    assert done.returncode == 0, done.stdout
    return project


def operate(folder, target, environment, stand_in=None):
    arguments = [sys.executable, "-c", SCRIPT, built(folder, target, environment, stand_in), target]
    done = subprocess.run(arguments, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Exception" not in done.stderr
    found = json.loads(done.stdout, parse_float=lambda text: round(float(text), 6))
    for entry in [*found["profile"]["columns"], *found["anomalies"]]:
        entry.pop("type", None)
        entry.pop("detected_at", None)
    # Snowflake has its names in capitals.
    for entries, key in ((found["profile"]["columns"], "name"), (found["drift"], "column")):
        for entry in entries:
            entry[key] = entry[key] and entry[key].lower()
    return found


@pytest.fixture(scope="module")
def on_duckdb(tmp_path_factory):
    found = operate(tmp_path_factory.mktemp("duckdb"), "duckdb", {})
    assert (found["tests"]["failing_records"], found["source"]["failing_records"]) == (6, 1)
    assert [(point["group"], point["period"]) for point in found["anomalies"]] == [("north", "2026-03-21")]
    assert (len(found["trend"]), found["drift"][0]["kind"], found["rules"]["passing_records"]) == (4, "volume", 3)
    return found


@pytest.mark.parametrize("target", ["postgres", *long("spark")])
def test_the_operations_agree_with_duckdb_and_only_read(target, on_duckdb, request, tmp_path):
    check_agreement(operate(tmp_path, target, request.getfixturevalue(target)), on_duckdb)


@pytest.mark.long
def test_so_they_do_on_a_stand_in(stand_in, on_duckdb, tmp_path):
    check_agreement(operate(tmp_path, "stand_in", {}, stand_in), on_duckdb)


def check_agreement(found, on_duckdb):
    causes = {
        "writes": "only one statement that reads",
        "two_statements": "semicolon",
        "never_built": "dbt build --select +never_built",
        "no_column": "amunt",
    }
    for name, cause in causes.items():
        assert cause in found[name].lower() and len(found[name]) < 400
    assert {name: found[name] for name in found.keys() - causes} == {
        name: on_duckdb[name] for name in on_duckdb.keys() - causes
    }


def test_postgres_with_odd_tables_a_function_that_writes_and_a_wrong_password(postgres, tmp_path):
    project = built(tmp_path, "postgres", postgres)
    wide = ", ".join(f"n + {number} as c{number}" for number in range(300))
    postgres_query(
        postgres,
        f"""create table meter.never_built as
            select '{{}}'::json as document, array[n] as list, 'NaN'::numeric as unknown,
                n * interval '3 days' as waited, {wide}
            from generate_series(1, 4) as n;
            create sequence meter.counter""",
    )

    def dyetest(*arguments, **environment):
        return command("dyetest", *arguments, "--target", "postgres", cwd=project, **postgres | environment)

    columns = json.loads(dyetest("profile", "never_built", "--json").stdout)["columns"]
    assert [(column["type"], column["distinct"]) for column in columns[:2]] == [("json", 1), ("integer[]", 4)]
    assert (columns[2]["mean"], columns[-1]["name"], columns[-1]["mean"]) == (None, "c299", 301.5)
    assert (columns[3]["min"], columns[3]["max"]) == ("3 days", "12 days")
    refused = dyetest("validate", "orders", "--rule", "counts: nextval('meter.counter') > 0")
    assert refused.returncode == 2 and "read-only" in refused.stderr
    locked_out = dyetest("profile", "orders", PGPASSWORD="not-this-one")
    assert locked_out.returncode == 2 and "Can't reach" in locked_out.stderr and "not-this" not in locked_out.stderr
