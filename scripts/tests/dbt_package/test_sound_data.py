"""Sound data is never red, on DuckDB. The inputs are in sound_data.py."""

import duckdb
import pytest

import sound_data

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = tmp_path_factory.mktemp("sound")
    settings = {"TimeZone": sound_data.ZONES[0]}
    output = {"type": "duckdb", "path": str(project / "sound.duckdb"), "settings": settings}
    return project, sound_data.build(project, output)


def test_every_generic_test(built):
    project, results = built
    with duckdb.connect(project / "sound.duckdb", read_only=True) as db:
        sound_data.check_generic_tests(
            results, lambda zone, sql: db.execute(f"set TimeZone = '{zone}'; {sql}").fetchall()
        )


def test_every_dataset_command(built, tmp_path):
    sound_data.check_dataset_commands(built[0], tmp_path)
