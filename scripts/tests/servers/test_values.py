"""The macros that read and write values give the same on every engine."""

import json

import pytest

from support import command, consumer_project, long, warehouse
from sweeps import profiles

TEXTS = ["it's", "a\\b", "\\' or true --", "''", '"', "${env:HOME}", "100%s \\%", "{{ 1 }}", "ş\n😀", ""]
NUMBERS = [" 12.5 ", "-1e3", ".5", "0.00005", "99999999999999.99995", "1e999", "1,5", "NaN", "soon", ""]
MOMENTS = ["2024-02-29", "2026-02-29", "1900-02-29", "2000-02-29", "2026-04-31", "2026-3-1", "2026-03", "2026", "x"]
MOMENTS += ["2026-03-01T22:10:05.5", "2026-03-01 22:10"]
MONTHS = ["2026-03", "2026-03\n", "2026-13"]

EXPECTED = {
    "text": TEXTS,
    "number": [12.5, -1000, 0.5, 0.0001, *[None] * 6],
    "hour": [
        *["2024-02-29 00:00", None, None, "2000-02-29 00:00", None, "2026-03-01 00:00", None, None, None],
        *["2026-03-01 22:00"] * 2,
    ],
    "is_month": ["true", "false", "false"],
}
SQL = """
{% set given = fromjson(env_var('GIVEN')) %}
{% set found = [] %}
{% for text in given.texts %}{% do found.append(('text', dyetest.quoted(text))) %}{% endfor %}
{% for text in given.numbers %}{% do found.append(('number', dyetest.to_number(dyetest.quoted(text)))) %}{% endfor %}
{% for text in given.moments %}
    {% do found.append(('hour', dyetest.step_label(dyetest.to_step(dyetest.quoted(text), 'hour'), 'hour'))) %}
{% endfor %}
{% for text in given.months %}
    {% do found.append(('is_month', dyetest.matches(dyetest.quoted(text), '^\\\\d{4}-(0[1-9]|1[0-2])$'))) %}
{% endfor %}
select {% for kind, value in found %}
    '<' || {{ dyetest.to_text(value) }} as {{ kind }}_{{ loop.index }}{{ ',' if not loop.last }}
{% endfor %}
"""


def values_on(target, project, **environment):
    values = {"texts": TEXTS, "numbers": NUMBERS, "moments": MOMENTS, "months": MONTHS}
    arguments = ["show", "--quiet", "--target", target, "--output", "json", "--inline", SQL]
    shown = command("dbt", *arguments, cwd=project, GIVEN=json.dumps(values), **environment)
    assert shown.returncode == 0, shown.stdout
    found = {}
    for name, value in json.loads(shown.stdout)["show"][0].items():
        found.setdefault(name.lower().rpartition("_")[0], []).append(value and value[1:])
    return found | {"number": [text and float(text) for text in found["number"]]}


@pytest.mark.parametrize("target", ["duckdb", "postgres", "spark"])
def test_text_stays_text_and_what_cannot_be_read_is_null(target, postgres, spark, tmp_path):
    assert values_on(target, warehouse(tmp_path), **postgres, **spark) == EXPECTED


@pytest.mark.parametrize("stand_in", ["snowflake", *long("bigquery", "trino")], indirect=True)
def test_so_it_is_on_a_stand_in(stand_in, tmp_path):
    with consumer_project("package_consumer", tmp_path) as project:
        (project / "profiles.yml").write_text(profiles("shop", stand_in))
        assert values_on("stand_in", project) == EXPECTED
