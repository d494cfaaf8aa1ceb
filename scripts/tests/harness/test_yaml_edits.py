"""A test is added to a user's YAML, and nothing else in it changes."""

import pytest
import yaml

from dyetest import ConfigError
from dyetest.harness.suggest.yaml_edits import add_test

PATH = ["seeds", {"name": "orders"}, "columns", {"name": "id"}]
FILES = {
    "empty": "",
    "only a comment": "# nothing yet",
    "only a version": "---\nversion: 2\n",
    "another section": "models:\n  - name: orders\n\n# the end\n",
    "empty section": "seeds:  # to come\nmodels: []\n",
    "dashes not indented": "seeds:\n- name: orders\n  columns:\n  - name: ID\n    tests:\n    - unique\nmodels: []\n",
    "four spaces": "seeds:\n    -   name: orders\n        columns:\n            -   name: id\n",
    "block text last": "seeds:\n  - name: orders\n    description: |\n      a\n\n      b\n\n  # next\n  - name: x\n",
    "flow list": "seeds:\n  - name: orders\n    columns:\n      - name: id\n        data_tests: [unique]  # why\n",
    "flow with a comma": "seeds:\n  - name: orders\n    columns: [{name: id, data_tests: [unique,]}]\n",
    "flow entry": "seeds: [{name: 'orders'}]",
    "empty flow list": "seeds:\n  - name: orders\n    columns: []\n",
    "alias last": "x: &c {tags: [a]}\nseeds:\n  - name: orders\n    config: *c\n  - name: other\n",
    "windows": "\ufeffseeds:\r\n  - name: orders  # Größe\r\n    description: \"{{ doc('x') }}\"\r\n",
}


def is_subsequence(short, long):
    rest = iter(long)
    return all(character in rest for character in short)


@pytest.mark.parametrize("name", FILES)
def test_only_text_is_inserted(name):
    before = FILES[name]
    test = {"accepted_values": {"arguments": {"values": ["no", "007", "a: b"]}}}
    after = add_test(before, PATH, test)
    assert is_subsequence(before, after)
    assert "\n" not in after.replace("\r\n", "") or "\r" not in before

    expected = yaml.safe_load(before) or {}
    entry = expected
    for key, wanted in (("seeds", "orders"), ("columns", "id")):
        entry[key] = entry.get(key) or []
        if not any(item["name"].lower() == wanted for item in entry[key]):
            entry[key].append({"name": wanted})
        entry = next(item for item in entry[key] if item["name"].lower() == wanted)
    entry.setdefault("tests" if "tests" in entry else "data_tests", []).append(test)
    assert yaml.safe_load(after) == expected


def test_a_list_that_others_share_is_not_edited():
    shared = "seeds:\n  - {name: orders, columns: &both [{name: id}]}\n  - {name: other, columns: *both}\n"
    with pytest.raises(ConfigError, match="line 2 uses a YAML alias, an anchor"):
        add_test(shared, PATH, "not_null")
