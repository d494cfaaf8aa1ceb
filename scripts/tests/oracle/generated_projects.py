"""Small dbt projects drawn from a seed: one input of sales, a few models, and tests with all sorts of configs."""

import csv
from datetime import UTC, datetime, timedelta
from random import Random

import duckdb
import yaml
from built_tables import Varies

INPUTS = ("seed", "table", "csv")
UNSTABLE = ("tie", "now", "random", "float_sum")
MATERIALIZATIONS = ("table", "view", "ephemeral", "incremental", "snapshot")

_TIED_ID = 7
_STEPS = (
    "select id, sold_at, shop, amount, weight from {}",
    "select id, sold_at, lower(trim(shop)) as shop, amount, weight from {}",
    "select id, sold_at, shop, coalesce(amount, 0) as amount, weight from {}",
    "select distinct id, sold_at, shop, amount, weight from {}",
    "select id, sold_at, shop, amount, weight from {} where shop <> 'west'",
    "select id, sold_at, shop, cast(amount as integer) as amount, round(weight, 1) as weight from {}",
)
_ENDS = {
    "tie": (
        "select id, shop, amount from {} qualify row_number() over (partition by id order by sold_at) = 1",
        Varies(rows=f"id = {_TIED_ID}"),
    ),
    "now": ("select id, amount, now() as built_at from {}", Varies(noise=("built_at",))),
    "random": ("select id, shop, random() as lot from {}", Varies(noise=("lot",))),
    "float_sum": ("select shop, sum(weight / 7) as weight, avg(amount * 0.1) as mean from {} group by shop", Varies()),
}
_TESTS = (
    ("id", "not_null", {}),
    ("shop", "not_null", {}),
    ("amount", "not_null", {}),
    ("weight", "not_null", {}),
    ("id", "unique", {}),
    ("shop", "accepted_values", {"values": ["north", "south", "east", "west"]}),
)
_TEST_CONFIGS = (
    {},
    {"severity": "warn"},
    {"warn_if": ">0", "error_if": ">5"},
    {"warn_if": ">2", "error_if": ">20"},
    {"where": "amount > 40"},
    {"limit": 2, "error_if": ">2"},
    {"fail_calc": "count(*) * 3", "error_if": ">10"},
    {"store_failures": True},
    {"store_failures": True, "limit": 3, "error_if": ">3"},
)


def generate(seed, project):
    """Writes the project, and returns what varies in it by model. Consecutive seeds take the choices in turn."""
    random, input_kind = Random(seed), INPUTS[seed % len(INPUTS)]
    files = {
        "dbt_project.yml": {"name": "drawn", "profile": "drawn", "flags": {"send_anonymous_usage_stats": False}},
        "profiles.yml": {"drawn": {"target": "dev", "outputs": {"dev": {"type": "duckdb", "path": "drawn.duckdb"}}}},
    }
    unstable = [UNSTABLE[(seed + step) % len(UNSTABLE)] for step in (0, 1)]
    _write_input(project, input_kind, _sales(random, "tie" in unstable, ends_now(seed)))

    parent = "{{ ref('sales') }}" if input_kind == "seed" else "{{ source('raw', 'sales') }}"
    configs = random.sample(_TEST_CONFIGS, 5)
    tests = random.sample(_TESTS, 5)
    described = {"models": [], "snapshots": []}
    for step, name in enumerate(("staged", "cleaned")):
        materialized = MATERIALIZATIONS[(2 * seed + step) % len(MATERIALIZATIONS)]
        folder = "snapshots" if materialized == "snapshot" else "models"
        files[f"{folder}/{name}.sql"] = _model(name, materialized, random.choice(_STEPS).format(parent))
        described[folder].append({"name": name, "columns": _tested(name, tests[step:4:2], configs[step:4:2])})
        parent = f"{{{{ ref('{name}') }}}}"
    for kind in unstable:
        files[f"models/with_{kind}.sql"] = _model(kind, random.choice(["table", "view"]), _ENDS[kind][0].format(parent))
    files["tests/amounts_are_plausible.sql"] = f"select id from {parent} where amount not between 0 and 1000"

    sales = {"name": "sales", "columns": _tested("sales", tests[4:], configs[4:])}
    if input_kind == "seed":
        described["seeds"] = [sales]
    elif input_kind == "csv":
        reader = random.choice(["data/sales.csv", "read_csv('data/sales.csv', nullstr='NA')"])
        sales["config"] = {"meta": {"external_location": reader}}
    else:
        rules = {"warn_after": {"count": 12, "period": "hour"}, "error_after": {"count": 3, "period": "day"}}
        sales["config"] = {"loaded_at_field": "sold_at", "freshness": rules}
    if input_kind != "seed":
        described["sources"] = [{"name": "raw", "schema": "main", "tables": [sales]}]
    files["models/schema.yml"] = described

    for name, content in files.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(content if isinstance(content, str) else yaml.safe_dump(content), encoding="utf-8")
    return {f"with_{kind}": _ENDS[kind][1] for kind in unstable}


def ends_now(seed):
    """A table has freshness rules, and dbt measures freshness from now."""
    return INPUTS[seed % len(INPUTS)] == "table"


def _sales(random, with_tie, is_fresh):
    end = datetime.now(UTC).replace(tzinfo=None, microsecond=0) if is_fresh else datetime(2026, 6, 30, 17)
    rows = [
        {
            "id": number,
            "sold_at": end - timedelta(hours=7 * (120 - number)),
            "shop": random.choice(["north", "south", "east", "west"]),
            "amount": random.randint(5, 90),
            "weight": round(random.uniform(0.5, 30), 3),
            "remark": f"sale {number}",
        }
        for number in range(1, 121)
    ]
    rows[_TIED_ID - 1]["shop"] = "north"
    return [*rows, rows[_TIED_ID - 1] | {"amount": 91}] if with_tie else rows


def _write_input(project, kind, rows):
    file = project / ("seeds" if kind == "seed" else "data") / "sales.csv"
    file.parent.mkdir(parents=True)
    with file.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    with duckdb.connect(project / "drawn.duckdb") as db:
        if kind == "table":
            db.execute("create table sales as from read_csv(?)", [str(file)])


def _model(name, materialized, select):
    if materialized == "snapshot":
        config = "config(unique_key='id', strategy='check', check_cols='all', target_schema='snapshots')"
        return f"{{% snapshot {name} %}}\n{{{{ {config} }}}}\n{select}\n{{% endsnapshot %}}"
    if materialized == "incremental":
        newer = "{% if is_incremental() %} where sold_at > (select max(sold_at) from {{ this }}) {% endif %}"
        select = f"select * from ({select}) {newer}"
    return f"{{{{ config(materialized='{materialized}') }}}}\n{select}"


def _tested(owner, tests, configs):
    columns = {}
    for (column, test, arguments), config in zip(tests, configs, strict=True):
        definition = {"name": f"{test}_{owner}_{column}", "arguments": arguments, "config": dict(config)}
        columns.setdefault(column, []).append({test: {key: value for key, value in definition.items() if value}})
    return [{"name": column, "data_tests": listed} for column, listed in columns.items()]
