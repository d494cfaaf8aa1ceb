"""How a user's edits and a new version of the same file become one."""

from functools import partial

import pytest
import yaml

from dyetest import ConfigError
from dyetest.meter.scaffold import todays_files
from dyetest.meter.upgrade.line_merge import merge_lines
from dyetest.meter.upgrade.project_file import adapt_project
from dyetest.meter.upgrade.yaml_merge import merge_yaml

ORIGINAL = """\
models:
  - name: readings
    columns:
      - name: index
        description: The counter.
    data_tests:
      # Known to be whole.
      - unique_key:
          name: uniqueness
          arguments: {columns: [subscriber, period]}
          config: &halts
            tags: [standard]
            meta: {action: halt}

      - satisfies:
          name: positive
          arguments: {condition: index > 0}
          config: *halts

# Numbers are compared as text.
unit_tests:
  - name: subtracts
    given: |
      # This is data.
      1,2

      3,4
"""
OWN_TEST = """
      # Finance asked for this.
      - accepted_values:
          arguments: {column_name: region, values: ['007', "no", 1.10]}  # Not the islands.
"""


def changed(text, *pairs):
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new, 1)
    return text


def merge(yours, ours, original=ORIGINAL, adapt=None):
    return merge_yaml(original, changed(original, *yours), changed(original, *ours), "readings.yml", adapt)


def data_tests(merged):
    return yaml.safe_load(merged.text)["models"][0]["data_tests"]


def test_both_sides_keep_their_edits_comments_and_layout():
    yours = [("config: *halts\n", "config: *halts\n" + OWN_TEST), ("index > 0}", "index > 5}  # Old meters idle.")]
    ours = [("[subscriber, period]", "[counter, day]"), ("3,4", "5,6"), ("Known to be whole.", "One row a read.")]
    merged = merge(yours, ours)
    assert merged.text == changed(ORIGINAL, *yours, *ours)
    assert merged.notes == merged.lost == []


def test_a_setting_follows_its_test_when_that_calls_another_generic_test():
    yours = [("config: *halts", "config: {severity: warn}  # Until May.")]
    merged = merge(yours, [("- satisfies:", "- in_range:"), ("{condition: index > 0}", "{min: 0}")])
    expected = {"in_range": {"name": "positive", "arguments": {"min": 0}, "config": {"severity": "warn"}}}
    assert data_tests(merged)[1] == expected
    assert "# Until May." in merged.text


def test_an_edit_does_not_spread_through_an_alias():
    yours = [("config: *halts", "config: {tags: [standard, ours], meta: {action: alert}}")]
    merged = merge(yours, [("[standard]", "[standard, hardened]")])
    assert [next(iter(test.values()))["config"] for test in data_tests(merged)] == [
        {"tags": ["standard", "hardened"], "meta": {"action": "halt"}},
        {"tags": ["standard", "ours", "hardened"], "meta": {"action": "alert"}},
    ]


def test_an_own_test_keeps_the_value_of_an_alias_that_the_new_version_changes():
    yours = [("config: *halts\n", "config: *halts\n      - unique: {name: own, config: *halts}\n")]
    merged = merge(yours, [("action: halt", "action: alert")])
    assert [next(iter(test.values()))["config"]["meta"]["action"] for test in data_tests(merged)] == [
        "alert",
        "alert",
        "halt",
    ]


POSITIVE = ORIGINAL[ORIGINAL.index("\n      - satisfies") : ORIGINAL.index("\n# Numbers")]


def test_a_deleted_test_stays_deleted():
    assert len(data_tests(merge([(POSITIVE, "")], [("index > 0", "index >= 0"), ("3,4", "5,6")]))) == 1


def test_a_value_that_both_changed_stays_the_users_and_is_named():
    merged = merge([("index > 0", "index > 5")], [("index > 0", "index >= 0")])
    assert data_tests(merged)[1]["satisfies"]["arguments"] == {"condition": "index > 5"}
    assert "positive" in merged.notes[0] and "index >= 0" in merged.notes[0]


@pytest.mark.parametrize(
    ("yours", "ours", "name"),
    [(("index > 0", "index > 5"), (POSITIVE, ""), "positive"), (("1,2", "1,9"), ("3,4", "5,6"), "subtracts")],
)
def test_an_edit_without_a_place_is_reported(yours, ours, name):
    merged = merge([yours], [ours])
    assert yaml.safe_load(merged.text) == yaml.safe_load(changed(ORIGINAL, ours))
    assert name in merged.lost[0]


def test_a_test_stays_on_a_column_that_is_no_longer_described():
    yours = [("The counter.\n", "The counter.\n        data_tests: [not_null]\n")]
    merged = merge(yours, [("    columns:\n      - name: index\n        description: The counter.\n", "")])
    assert yaml.safe_load(merged.text)["models"][0]["columns"] == [{"name": "index", "data_tests": ["not_null"]}]


def test_invalid_yaml_is_named_with_its_line():
    with pytest.raises(ConfigError, match=r"readings\.yml, line 3"):
        merge([("    columns:", "\tcolumns:")], [("3,4", "5,6")])


@pytest.mark.parametrize("empty", [False, True])
def test_each_of_todays_files_comes_through_a_merge_with_its_content_and_comments(empty):
    files = {name: text for name, text in todays_files(empty=empty).files.items() if name.endswith(".yml")}
    for name, text in files.items():
        merged = merge_yaml("old: 1\n", "old: 1\nown: 1\n", text, name)
        assert yaml.safe_load(merged.text) == yaml.safe_load(text) | {"own": 1}, name
        assert merged.text.count("#") == text.count("#"), name


PROJECT = """\
vars:
  meter_contract:
    version: 1
    columns:
      index: {type: number}
models:
  dyetest:
    meter:
      +materialized: table
    quality:
      +schema: dyetest
"""
MOVES = {
    "models/meter/report.sql": "models/meter/marts/report.sql",
    "models/quality/debt.sql": "models/ledger/debt.sql",
}


def merged_project(yours, staying=()):
    ours = [
        ("quality", "ledger"),
        ("version: 1", "version: 2"),
        ("number}\n", "number}\n      factor: {type: number}\n"),
    ]
    return yaml.safe_load(merge(yours, ours, PROJECT, partial(adapt_project, moves=MOVES, staying=staying)).text)


def test_settings_follow_the_models_that_move():
    yours = [("+schema: dyetest", "+schema: dq"), ("table\n", "table\n      report: {+schema: published}\n")]
    assert merged_project(yours)["models"]["dyetest"] == {
        "meter": {"+materialized": "table", "marts": {"report": {"+schema": "published"}}},
        "ledger": {"+schema": "dq"},
    }


def test_an_own_model_in_a_folder_that_moves_keeps_its_settings():
    settings = merged_project([], staying=["models/quality/own.sql"])["models"]["dyetest"]
    assert settings["quality"] == settings["ledger"] == {"+schema": "dyetest"}


def test_a_contract_with_own_columns_gains_ours_and_a_version_of_its_own():
    yours = [("version: 1", "version: 2"), ("number}\n", "number}\n      street: {type: text}\n")]
    contract = merged_project(yours)["vars"]["meter_contract"]
    assert (contract["version"], set(contract["columns"])) == (3, {"index", "street", "factor"})


@pytest.mark.parametrize(
    ("yours", "ours", "merged"),
    [
        ("aXbcde", "abcdY", "aXbcdY"),
        ("bcde", "abcdeY", "bcdeY"),
        ("aXcde", "aXcdY", "aXcdY"),
        ("aXcde", "aYcde", None),
        ("aXcde", "abYde", None),
        ("abcdeX", "abcdeY", None),
        ("abXde", "ae", None),
    ],
)
def test_lines_merge_unless_two_changes_touch(yours, ours, merged):
    text = merge_lines(*("\n".join(letters) for letters in ("abcde", yours, ours)))
    assert (text and text.replace("\n", "")) == merged


def test_a_tests_severity_stays_in_step_with_its_action():
    config = "config: *halts"
    yours = [(config, "config: {tags: [standard], meta: {action: halt, owner: finance}}")]
    ours = [(config, "config: {tags: [standard], severity: warn, meta: '{{ chosen_by_a_var }}'}")]
    merged = merge(yours, ours)
    assert data_tests(merged)[1]["satisfies"]["config"] == {
        "tags": ["standard"],
        "meta": {"action": "halt", "owner": "finance"},
    }
