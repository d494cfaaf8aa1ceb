"""No Redshift runs here, so these only keep out of the package what its manual says it refuses."""

import re

import pytest

from dyetest.common.errors import ConfigError
from dyetest.dbt.macros import package
from support import ROOT


def test_no_macro_uses_substr():
    files = [file for folder in ("macros", "tests/generic") for file in (ROOT / folder).rglob("*.sql")]
    assert [file.name for file in files if file.parent.name != "meter" and "substr(" in file.read_text()] == []


def test_a_profile_casts_no_boolean_to_text():
    sql = package(engine="redshift").profile_figures("orders", {"is_paid": "boolean"})
    assert "is_paid" in sql and not re.search(r"cast\(is_paid as", sql)


def test_the_tests_that_need_arrays_say_what_to_use_instead():
    with pytest.raises(ConfigError, match="Use usual_volume"):
        package(engine="redshift").gather("amount", "(order by day)")
