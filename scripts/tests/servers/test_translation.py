"""Generated expressions give PostgreSQL's value in DuckDB, or an error. They never give another value."""

from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from math import isclose
from random import Random

import duckdb
import psycopg2
import pytest

from dyetest.common.sql import Relation
from dyetest.harness.workspaces.local.transpile import Unproven, transpiled
from sweeps import postgres_output

ZONE = "Europe/Istanbul"
COLUMNS = {
    "i": ("integer", [0, 1, -7, 7, 25, 100, None]),
    "b": ("bigint", [0, 3, -3, 10, 5_000_000_000, None]),
    "n": ("numeric(10, 2)", ["0", "2.5", "-2.5", "0.15", "1234.56", None]),
    "f": ("double precision", [0, 0.5, 2.5, -1.5, 0.1, 1e10, None]),
    "s": ("text", ["", "a", "B", "ab", "a_b", "a%", " a ", "é", "İ", "12", "1.5", "2026-03-01", "\u00a0a", None]),
    "d": ("date", ["2026-01-31", "2024-02-29", "2026-12-31", "2027-01-03", None]),
    "t": ("timestamp", ["2026-01-31 23:59:59.5", "2026-03-29 02:30:00", None]),
    "z": ("timestamptz", ["2026-01-31 22:30:00+00", "2026-06-30 21:00:00+00", None]),
}
FORMS = {
    "int": "i; b; 2; 7; {int} + {int}; {int} - {int}; {int} * {int}; {int} / {int}; {int} % {int}; -{int}; abs({int}); "
    "length({text}); cast({number} as integer); cast({text} as integer); {day} - {day}; nullif({int}, {int}); "
    "coalesce({int}, {int}); greatest({int}, {int}); case when {bool} then {int} else {int} end",
    "number": "n; f; 0.3; {int}; {number} + {number}; {number} * {number}; {number} / {number}; round({number}); "
    "round(cast({number} as numeric), 1); floor({number}); ceil({number}); cast({number} as numeric(12, 1)); "
    "cast({text} as numeric); cast({int} as numeric); least({number}, {number}); extract({unit} from {time}); "
    "power({number}, 2); extract(second from {time})",
    "text": "s; 'a'; 'B'; lower({text}); upper({text}); trim({text}); {text} || {text}; {text} || {number}; "
    "concat({text}, {int}); concat({text}, {bool}); left({text}, 1); right({text}, 1); substring({text} from 2 for 1); "
    "substring({text} from -1 for 3); replace({text}, 'a', 'x'); md5({text}); cast({number} as text); "
    "cast({day} as text); cast({time} as text); cast({bool} as text); greatest({text}, {text}); initcap({text})",
    "day": "d; cast({time} as date); cast({text} as date); {day} + 1",
    "time": "t; z; {day}; date_trunc('{unit}', {time}); {time} + interval '1 month'; {time} - interval '3 days'; "
    "cast({time} as timestamp)",
    "bool": r"{number} > {number}; {number} = {number}; {text} < {text}; {text} = {text}; {time} >= {time}; "
    r"{text} like '%\_%'; {text} not like 'a_'; {text} ilike 'É%'; {text} ilike 'a%'; {number} between 0 and {number}; "
    r"{int} in (1, 7, null); {int} not in (1, 7); {text} is null; {int} is distinct from {int}; not {bool}; "
    r"{bool} and {bool}; {bool} or {bool}; {text} ~ 'a'",
    "total": "sum({int}); sum({int}) / count(*); avg({number}); min({text}); max({time}); count(distinct {text}); "
    "sum({number}) filter (where {bool}); bool_or({bool}); bool_and({bool})",
    "window": "rank() over (order by {text}); dense_rank() over (order by {number} desc); "
    "lag({int}) over (order by id); lead({text}) over (order by id); sum({int}) over (order by {day}); "
    "row_number() over (order by {time}, id); first_value({int}) over (order by id); "
    "last_value({int}) over (order by id rows between 1 preceding and 1 following)",
}


def generated(random, kind, depth):
    if kind == "unit":
        return random.choice(["year", "quarter", "month", "week", "day", "hour", "minute"])
    forms = FORMS[kind].split("; ")
    first, *rest = random.choice([form for form in forms if depth > 0 or "{" not in form] or forms[:1]).split("{")
    inner = (part.split("}") for part in rest)
    return first + "".join(
        (generated(random, one, 0) if one == "unit" else f"({generated(random, one, depth - 1)})") + after
        for one, after in inner
    )


@pytest.fixture(scope="module")
def databases(postgres_server):
    login = postgres_output(postgres_server.new_database())
    del login["type"]
    with closing(psycopg2.connect(**login)) as connection, duckdb.connect(config={"threads": 1}) as local:
        connection.autocommit = True
        server, random = connection.cursor(), Random(0)
        rows = [[at, *(random.choice(values) for _, values in COLUMNS.values())] for at in range(40)]
        types = ", ".join(f"{name} {own}" for name, (own, _) in COLUMNS.items())
        # A collation in which 'a' comes before 'B', as in most databases.
        for db, collation, mark in ((server, ' collate "en-x-icu"', "%s"), (local, "", "?")):
            db.execute(f"set timezone = '{ZONE}'; create schema shop")
            db.execute(f"create table shop.t (id integer, {types.replace('text', 'text' + collation)})")
            db.executemany(f"insert into shop.t values ({', '.join([mark] * len(rows[0]))})", rows)
        yield server, local


def alike(ours, theirs):
    if isinstance(theirs, int | float | Decimal) and isinstance(ours, int | float | Decimal):
        return isclose(ours, theirs, rel_tol=1e-8, abs_tol=1e-8)
    if isinstance(theirs, date) and isinstance(ours, date):
        return instant(ours) == instant(theirs)
    return ours == theirs


def instant(time):
    time = time if isinstance(time, datetime) else datetime(time.year, time.month, time.day)
    return time if time.tzinfo else time.replace(tzinfo=UTC) - timedelta(hours=3)


@pytest.mark.parametrize("kind", FORMS)
def test_duckdb_gives_the_servers_value_or_an_error(databases, kind):
    (server, local), random, compared, wrong = databases, Random(kind), 0, []
    for _ in range(120):
        expression = generated(random, kind, random.choice([1, 2, 2, 3]))
        try:
            select = f"select {expression} from shop.t where id between 1000 and 2000 order by 1"
            ours = transpiled(select, "postgres", {("shop", "t"): Relation("memory", "shop", "t")}).sql
        except Unproven:
            continue
        for first in random.sample(range(38), 4):
            rows = f"{first} AND {first + 2 * (kind in ('total', 'window'))}"
            try:
                here = local.execute(ours.replace("1000 AND 2000", rows)).fetchall()
            except duckdb.Error:
                continue
            try:
                server.execute(select.replace("1000 and 2000", rows))
                there = server.fetchall()
            except (psycopg2.ProgrammingError, psycopg2.NotSupportedError, psycopg2.DataError) as error:
                if error.diag.statement_position or not isinstance(error, psycopg2.DataError):
                    break  # A project with this SQL would not build.
                there = [(str(error),)]
            compared += 1
            if len(here) != len(there) or not all(any(alike(one, other) for (other,) in there) for (one,) in here):
                wrong.append(f"{expression} on {rows}: {here} here, {there} there")
    assert not wrong, "\n".join(wrong)
    assert compared > 150
