"""On a server dbt inserts the values that it has read, and the server has the last word on declared types."""

from support import faults, grade, verdicts


def test_a_fault_in_a_seed_is_loaded_as_dbt_would(shop):
    (shop.project / "seeds").mkdir()
    (shop.project / "seeds/crates.csv").write_text("id,label,kilos,code\n1,a,1,x\n2,b,2,y\n3,c,3,z\n")
    (shop.project / "seeds/crates.yml").write_text(
        "seeds: [{name: crates, config: {column_types: {code: varchar(2), id: integer}},"
        " columns: [{name: label, data_tests: [not_null]}]}]"
    )
    (shop.project / "models/shipped.sql").write_text("select * from {{ ref('crates') }}")
    edits = {"label": "Null", "kilos": "$2", "code": "xyz", "id": "2.5"}
    config = faults(
        *(
            {
                "name": column,
                "input": "crates",
                "kind": "set_default",
                "column": column,
                "value": value,
                "where": "id = 2",
            }
            for column, value in edits.items()
        )
    )
    assert verdicts(grade(shop.project, config=config, select=["shipped"])) == {
        "label": ("caught", "not_null_crates_label", 0),
        "kilos": ("not_injected", None, None),
        "code": ("crashed", "crates", 0),
        "id": ("crashed", "crates", 0),
    }


def test_a_seed_and_a_source_that_a_model_only_names_when_it_runs_are_graded(shop):
    shop.add(
        {
            "seeds/crates.csv": "kilos\n1\n2\n",
            "models/crates.yml": "sources: [{name: own, schema: '{{ target.schema }}', tables: [{name: crates}]}]",
            "models/shipped.sql": "{% if execute %} select id, amount * kilos as due "
            "from {{ source('raw', 'orders') }}, {{ source('own', 'crates') }} {% endif %}",
        }
    )
    results = grade(shop.project, config=faults(), sweep=True, max_faults=3, select=["shipped"])
    assert {one.name for one in results.inputs} == {"raw.orders", "crates"}
    assert ["shipped"] in [fault.changed for fault in results.faults]
    assert shop.outside_scratch() == shop.before


def test_a_seed_keeps_its_types_and_the_server_reads_a_date_month_first(shop):
    heading, days = "id,label,sent_on\n", "1,a,2026-01-02\n2,b,2026-03-14\n"
    shop.add(
        {
            "seeds/crates.csv": heading + days,
            "models/shipped.sql": "select upper(label) as label, sent_on + 1 as due from {{ ref('crates') }}",
        }
    )
    dates = {"input": "crates", "kind": "reformat_time", "column": "sent_on"}
    config = faults(
        {"name": "emptied", "input": "crates", "kind": "drop_rows", "where": "true"},
        dates | {"name": "month_first", "to": "month_first"},
        dates | {"name": "misread", "to": "day_first", "where": "id = 1"},
        dates | {"name": "no_such_month", "to": "day_first"},
    )
    found = {one.name: one.outcome for one in grade(shop.project, config=config, select=["shipped"]).faults}
    assert found == {
        "emptied": "missed",
        "month_first": "not_injected",
        "misread": "missed",
        "no_such_month": "crashed",
    }
    assert shop.ask("select date '3/14/26' = '2026-03-14' and date '02/01/2026' = '2026-02-01'") == [(True,)]
