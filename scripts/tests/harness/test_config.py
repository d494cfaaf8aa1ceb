"""dyetest.yml as people write and save it."""

import pytest

from dyetest import ConfigError
from dyetest.harness.model.config import load_config

CLEAN = """\
suites: standard
faults:
  - name: 2026-07-01
    input: readings
    kind: scale
    column: Größe
    factor: 1e3
    where: period = '2026-07'
"""


def loaded(tmp_path, content):
    (tmp_path / "dyetest.yml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_config(tmp_path / "dyetest.yml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_saved_in_any_usual_way(tmp_path, encoding, newline):
    encoding = "mac_roman" if (encoding, newline) == ("cp1252", "\r") else encoding  # Only old Macs end lines so.
    config = loaded(tmp_path, CLEAN.replace("\n", newline).encode(encoding))
    [fault] = config.faults
    assert (config.suites, fault.name, fault.column, fault.factor) == (["standard"], "2026-07-01", "Größe", 1000)


def test_a_value_keeps_its_spelling(tmp_path):
    fault = "faults: [{name: 007, input: t, kind: new_category, column: c, value: 00417}]"
    assert [(fault.name, fault.value) for fault in loaded(tmp_path, fault).faults] == [("007", "00417")]


def test_an_empty_file_is_no_configuration(tmp_path):
    assert loaded(tmp_path, "# nothing yet\n").faults == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("suites", "suits", "line 1: Unknown key 'suits'. Did you mean 'suites'"),
        ("column", "colum", "line 6: Unknown key 'colum'. Did you mean 'column'"),
        ("scale", "scael", "line 5: Unknown kind 'scael'. Did you mean 'scale'"),
        ("scale", "set_null", "line 7: The kind set_null takes no `factor`"),
        ("    factor: 1e3\n", "", "line 3: The kind scale needs `factor`"),
        ("1e3", "1,000", "line 7: `factor` should be a valid number.*'1,000'"),
        ("    input: readings\n", "", "line 3: `input` is missing"),
        ("period = '2026-07'", "", "line 8: `where` is empty"),
        ("    kind", "\tkind", "line 5: not valid YAML.*plain spaces"),
        ("    kind: scale\n", "    kind: scale\n    kind: scale\n", "line 6: not valid YAML.*Keep one"),
        ("suites: standard", "format: 2", "format 2.*Upgrade"),
        ("faults:\n", "faults:\n  - {name: 2026-07-01, input: a, kind: empty_load}\n", "2 faults are named"),
        ("suites: standard", "#" * 2_000_001, "larger than the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_gets_one_message(tmp_path, old, new, message):
    with pytest.raises(ConfigError, match=message):
        loaded(tmp_path, CLEAN.replace(old, new))
