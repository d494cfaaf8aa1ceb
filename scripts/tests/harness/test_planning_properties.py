"""Over generated tables with odd names and types, every planned fault runs and tells the truth about its rows."""

from collections import Counter

import duckdb
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dyetest import Config
from dyetest.common.sql import columns_of, family, quote
from dyetest.common.yaml_files import dump_yaml, parse_yaml
from dyetest.harness.changes.corrupt import corrupt
from dyetest.harness.planning.benign import BenignChanges
from planned import roles_of, swept

pytestmark = pytest.mark.slow

NAMES = [
    "id",
    "select",
    "Order Date",
    'say "hi"',
    "it's",
    "größe",
    "a.b",
    "{{ x }}",
    "status",
    "amount",
    "user_id",
    "1",
    " x",
    "%s?",
]
VALUES = [
    "n",
    "cast(120 + n % 8 as tinyint)",
    "cast(n * 7 % 200 as utinyint)",
    "9223372036854775807 - n",
    "cast(n * 1.37 as decimal(5, 2))",
    "cast(n as hugeint) * 1000000000000000000000000000000000000",
    "cast(n / 3 as float)",
    "[cast('nan' as double), 'inf', 0.5, -2][1 + n % 4]",
    "n % 2 = 0",
    "'K' || lpad(cast(n as varchar), 4, '0')",
    "['Köln', 'o''clock', '', ' \"x\" ', '=1+1'][1 + n % 5]",
    "cast(['red', 'green'][1 + n % 2] as enum('red', 'green'))",
    "date '2024-01-01' + cast(n // 6 as integer)",
    "strftime(date '2024-01-01' + to_months(cast(n // 8 as integer)), '%Y-%m')",
    "cast(timestamp '2024-03-01 01:30' + to_hours(7 * n) as varchar)",
    "timestamp '2024-03-01 01:30' + to_hours(7 * n)",
    "timestamptz '2024-03-01 01:30+02' + to_hours(31 * n)",
    "cast(md5(cast(n as varchar)) as uuid)",
    "[n, n + 1]",
    "{'a': n}",
    "cast('x' || n as blob)",
    "to_days(cast(n as integer))",
    "cast(null as integer)",
]
columns = st.dictionaries(
    st.sampled_from(NAMES), st.tuples(st.sampled_from(VALUES), st.booleans()), min_size=1, max_size=5
)


def rows_as_text(db, table, types):
    """Numbers by value, so that a widened column does not count as changed in every row."""
    found = columns_of(db, table)
    values = []
    for name, own in types.items():
        numeric = {family(own), family(found[name])} <= {"integer", "decimal", "float"} and own != found[name]
        text = f"cast({quote(name)} as varchar)"
        # Only a double is wider than a hugeint, and its digits say which whole number it stands for.
        as_before = f"try_cast({text if own == 'HUGEINT' else quote(name)} as {own})"
        exact = f"cast({as_before} as {found[name]}) = {quote(name)}"
        values.append(f"if({exact}, cast({as_before} as varchar), {text})" if numeric else text)
    return db.execute(f"select {', '.join(values)} from {table}").fetchall()


@settings(max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(columns, st.sampled_from([1, 3, 40]), st.integers(0, 9))
def test_every_planned_fault_runs_and_counts_its_rows(shape, size, seed):
    with duckdb.connect(config={"threads": 1}) as db:
        listed = [
            f"if({has_nulls} and n % 5 = 1, null, {value}) as {quote(name)}"
            for name, (value, has_nulls) in shape.items()
        ]
        db.execute(f"create table t as select {', '.join(listed)} from range({size}) as r (n)")
        baseline, roles = roles_of(db, ["t"])
        table = baseline.tables["t"]
        before = rows_as_text(db, "t", table.columns)
        planned = swept(db, roles, 45, seed)
        written = Config(faults=planned, inputs={"t": roles["t"].as_hints()})
        assert Config.model_validate(parse_yaml(dump_yaml(written.as_written()), "plan")) == written
        for fault in planned:
            corruption = corrupt(db, table, fault)
            db.execute(f"create or replace table after as {corruption.select}")
            if fault.kind in ("rename_column", "drop_column", "retype"):
                assert columns_of(db, "after") != table.columns
                touched = db.execute(f"select count(*) from t where {fault.where or 'true'}").fetchall()[0][0]
            elif fault.kind == "replay_rows":
                old, new = Counter(before), Counter(rows_as_text(db, "after", table.columns))
                touched = max((old - new).total(), (new - old).total())
            elif len(after := rows_as_text(db, "after", table.columns)) == len(before):
                touched = sum(old != new for old, new in zip(before, after, strict=True))
            else:
                touched = abs(len(after) - len(before))
                assert (Counter(before) - Counter(after)).total() == max(len(before) - len(after), 0)
            assert corruption.rows == touched, fault
            assert touched or fault.kind in ("freeze", "replay_rows"), fault
        for change in BenignChanges(db, baseline, roles, seed).changes(["t"]):
            db.execute(f"create or replace table after as {change.selects['t']}")
            kept = Counter(rows_as_text(db, "after", table.columns))
            assert kept < Counter(before) if change.kind == "retention" else kept >= Counter(before), change
        assert rows_as_text(db, "t", table.columns) == before
