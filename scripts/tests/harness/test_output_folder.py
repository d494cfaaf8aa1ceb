"""A run has its output folder to itself, and replaces only what a run wrote."""

import pytest

from dyetest import ConfigError
from dyetest.harness.reports.files import claimed_folder
from support import command, fixture_project


def test_a_second_run_into_one_folder_is_refused(tmp_path):
    project = fixture_project("small_shop", tmp_path)
    with claimed_folder(project / "target/dyetest"):
        done = command("dyetest", "run", cwd=project)
        assert (done.returncode, "Another run is writing to" in done.stderr) == (2, True)
        with pytest.raises(ConfigError, match="Another run"), claimed_folder(project / "target/dyetest"):
            pass
    assert not (project / "target").exists()


@pytest.mark.parametrize("name", ["summary.md", "results.json", "report.html"])
def test_a_folder_with_someone_else_s_files_is_refused(tmp_path, name):
    (tmp_path / name).write_text('{"mine": true}')
    with pytest.raises(ConfigError, match=f"{name} is not from an earlier run"), claimed_folder(tmp_path):
        pass
    assert [file.name for file in tmp_path.iterdir()] == [name]
