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
