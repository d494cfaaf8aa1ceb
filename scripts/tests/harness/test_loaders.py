"""A fault in a seed or a CSV source is judged as if the file had been edited."""

from functools import partial

import pytest
from answers import Remembered, files_in
from forked_dbt import forked_dbt
from real_builds import Oracle

import dyetest
from support import TESTS, by_name, faults, fixture_project, grade


def put(column, value, row=2):
    return {"kind": "set_default", "column": column, "value": value, "where": f"id = {row}"}


PADDED = {"kind": "reformat_key", "column": "id", "to": "padded"}
EMPTIED = {"kind": "drop_rows", "where": "true"}
CASES = {
    "blank": ("copied", put("name", ""), "caught", "not_null_from_copied_name"),
    "null_word": ("copied", put("name", "NULL"), "caught", "not_null_from_copied_name"),
    "no_null_word_to_duckdb": ("copied", put("name", "nUll"), "missed", None),
    "as_text": ("copied", {"kind": "retype", "column": "kilos", "to": "varchar"}, "not_injected", None),
    "time_as_text": ("copied", {"kind": "retype", "column": "packed_at", "to": "varchar"}, "not_injected", None),
    "padded_number": ("copied", PADDED, "not_injected", None),
    "declared_text": ("copied", {"kind": "reformat_key", "column": "code", "to": "unpadded"}, "missed", None),
    "outgrows_its_type": ("copied", put("id", "70000"), "crashed", "copied"),
    "a_number_to_dbt_alone": ("copied", put("kilos", "$2"), "crashed", "copied"),
    "last_fraction_lost": ("copied", {"kind": "drop_rows", "where": "id = 1"}, "missed", None),
    "emptied": ("copied", EMPTIED, "missed", None),
    "no_times": ("copied", {"kind": "set_null", "column": "packed_at"}, "missed", None),
    "a_word_among_numbers": ("copied", put("kilos", "n/a"), "crashed", "copied"),
    "dropped_column": ("copied", {"kind": "drop_column", "column": "packed_at"}, "crashed", "from_copied"),
    "nothing_inserted": ("inserted", EMPTIED, "missed", None),
    "no_names": ("inserted", {"kind": "set_null", "column": "name"}, "caught", "not_null_from_inserted_name"),
    "numbers_for_names": ("inserted", {"kind": "set_constant", "column": "name", "value": "007"}, "missed", None),
    "rounded_back": ("inserted", put("kilos", "2.2"), "not_injected", None),
    "emptied_and_made_anew": ("refreshed", EMPTIED, "crashed", "from_refreshed"),
    "a_word_in_a_new_table": ("refreshed", put("kilos", "n/a"), "missed", None),
    "null_word_to_dbt": ("inserted", put("name", " nUll"), "caught", "not_null_from_inserted_name"),
    "a_number_to_dbt": ("inserted", put("kilos", "$2"), "not_injected", None),
    "outgrows_an_integer": ("inserted", put("kilos", "3000000000"), "crashed", "inserted"),
    "within_the_sample": ("files.long", put("qty", "n/a"), "caught", "not_null_from_long_qty"),
    "past_the_sample": ("files.long", put("qty", "n/a", 29990), "crashed", "from_long"),
    "never_read": ("files.long", put("unread", "n/a", 29990), "inert", None),
    "padded_resend": ("files.long", PADDED | {"resend": True, "where": "id = 29990"}, "caught", "unique_from_long_id"),
    "own_null_word": ("files.german", put("shop", "k.A."), "caught", "not_null_from_german_shop"),
    "id_as_text": ("files.german", {"kind": "retype", "column": "id", "to": "varchar"}, "not_injected", None),
}


@pytest.fixture(scope="module", params=["auto", pytest.param("dbt", marks=pytest.mark.slow)])
def found(request, tmp_path_factory):
    project = fixture_project("read_by_their_loaders", tmp_path_factory.mktemp("loaders"))
    config = faults(*({"name": name, "input": case[0], **case[1]} for name, case in CASES.items()))
    return grade(project, config=config, engine=request.param)


def test_each_fault_gets_the_verdict_of_the_edited_file(found):
    verdicts = {fault.name: (fault.outcome, fault.detector) for fault in found.faults}
    assert verdicts == {name: case[2:] for name, case in CASES.items()}


@pytest.mark.slow
def test_a_plain_dbt_build_of_the_edited_seed_gives_those_verdicts(tmp_path):
    project = fixture_project("read_by_their_loaders", tmp_path / "project")
    files = files_in(TESTS / "projects/base", TESTS / "projects/read_by_their_loaders")
    of_seeds = {name: case for name, case in CASES.items() if not case[0].startswith("files.")}
    with forked_dbt() as dbt:
        oracle = Remembered("edited_seeds", files, None, partial(Oracle, dbt, project, tmp_path / "oracle"))
        real = {name: oracle.verdict({"name": name, "input": case[0], **case[1]}) for name, case in of_seeds.items()}
    assert {name: (one.outcome, one.detector) for name, one in real.items()} == {
        name: case[2:] for name, case in of_seeds.items()
    }


def test_a_seed_that_does_not_load_builds_nothing(found):
    fault = by_name(found)["outgrows_its_type"]
    assert (fault.served, fault.row_counts["from_copied"]) == ("not_built", None)
    assert "70000" in fault.errors["copied"]


def test_a_sweep_plans_nothing_that_a_seed_loses(tmp_path):
    project = fixture_project("read_by_their_loaders", tmp_path)
    planned = dyetest.plan(project, select=["from_inserted"]).faults
    tried = {(fault.kind, fault.to or fault.value) for fault in planned if not fault.resend}
    assert ("reformat_key", "prefixed") in tried
    assert not tried & {("retype", "varchar"), ("set_default", ""), ("reformat_key", "padded")}
