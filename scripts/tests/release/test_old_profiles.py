"""Profiles that the earlier file readers wrote. What only the reader changed is no drift, and real drift still is."""

import json

import pytest

import dyetest
from dyetest.datasets.profiles import read_profile
from support import TESTS

SAVED = TESTS / "formats/profiles"
pytestmark = pytest.mark.filterwarnings("ignore:.*(Spaces begin or end|Skipped)")


def drift(file, baseline):
    return {(one.column, one.metric) for one in dyetest.monitor(file, baseline=baseline)}


@pytest.mark.parametrize("saved", sorted(SAVED.glob("*.json")), ids=lambda saved: saved.stem)
def test_it_opens_whole(saved):
    assert read_profile(saved).model_dump(exclude_unset=True) == json.loads(saved.read_text())


@pytest.mark.parametrize("release", ["52dd130", "262f83f"])
def test_spaces_and_offsets_are_no_drift(tmp_path, release):
    changed, baseline = tmp_path / "changed.csv", SAVED / f"padded-{release}.json"
    changed.write_text((SAVED / "padded.csv").read_text().replace(" west", " north").replace("T00:", "T07:"))
    with pytest.warns(UserWarning, match="bay, remark is compared without the spaces .* new baseline"):
        assert drift(SAVED / "padded.csv", baseline) == set()
        assert drift(changed, baseline) == {("bay", "share of 'north'"), ("day", "type")}


def test_a_new_baseline_shows_new_spaces(tmp_path):
    (tmp_path / "changed.csv").write_text((SAVED / "padded.csv").read_text().replace("wet", "wet "))
    assert ("remark", "share of 'wet '") in drift(tmp_path / "changed.csv", dyetest.profile(SAVED / "padded.csv"))


@pytest.mark.parametrize(
    ("file", "release", "note"),
    [
        ("blanks.jsonl", "262f83f", "compared without the spaces"),
        ("escaped.csv", "262f83f", "pipe is not compared"),
        ("accents.csv", "52dd130", "town is not compared"),
    ],
)
def test_what_an_earlier_reader_read_otherwise_is_no_drift(file, release, note):
    with pytest.warns(UserWarning, match=note):
        assert drift(SAVED / file, SAVED / f"{file.partition('.')[0]}-{release}.json") == set()


@pytest.mark.parametrize("release", ["52dd130", "262f83f"])
def test_a_baseline_under_the_wrong_header_is_no_all_clear(release):
    with pytest.raises(dyetest.ConfigError, match=r"for its header.* new baseline"):
        drift(SAVED / "summary.csv", SAVED / f"summary-{release}.json")
