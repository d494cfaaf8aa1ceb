"""`dyetest init --upgrade` on the files of a project. test_upgrade_warehouse.py has one with a database."""

import gzip
import json
import subprocess
import sys
from dataclasses import replace

import pytest
import yaml
from click.testing import CliRunner
from test_old_files import RELEASES, unpack

from deliveries import Landing
from dyetest.cli import main
from dyetest.meter.originals import RECORD, read_originals
from dyetest.meter.scaffold import todays_files, write_project
from support import files_under

# No adapter is installed for it, so these tests are spared dbt's parse.
PROFILE = "dyetest:\n  target: far\n  outputs:\n    far: {type: snowflake, password: hunter2}\n"
MODEL = "models/meter/marts/rpt_region_mean.sql"


def upgrade(folder, *flags, status=0):
    done = CliRunner().invoke(main, ["init", str(folder), "--upgrade", *flags], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def edit(file, old, new):
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new, 1), encoding="utf-8")


def texts(folder):
    files = {file.relative_to(folder).as_posix(): file for file in files_under(folder)}
    ours = (name for name in files if not name.startswith((".", "inbox", "warehouse", "profiles")))
    return {name: files[name].read_text(encoding="utf-8-sig") for name in ours}


def todays(empty):
    return {name: text for name, text in todays_files(empty=empty).files.items() if name != "profiles.yml"}


@pytest.fixture
def released(tmp_path):
    """What release 0.1.0's `init --empty` wrote. Its dyetest.yml is edited."""
    return write(unpack(tmp_path) / "meters", {"profiles.yml": PROFILE})


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    return {release: unpack(tmp_path_factory.mktemp("old"), release) / "meters" for release in RELEASES}


@pytest.fixture
def sample(tmp_path):
    """What its `init` wrote."""
    write(tmp_path, {"models/quality/ledger.yml": "", "seeds/sample_readings.csv": ""})
    return write(tmp_path, read_originals(tmp_path).files | {"profiles.yml": PROFILE})


@pytest.fixture
def later(tmp_path):
    """A project from a release that keeps a record. Since then one model has a new last line, and a macro is gone."""
    write_project(tmp_path)
    record = read_originals(tmp_path)
    then = {MODEL: record.files[MODEL] + "order by 1\n", "macros/gone.sql": "{% macro gone() %}1{% endmacro %}\n"}
    (tmp_path / RECORD).write_bytes(replace(record, files=record.files | then).packed())
    return write(tmp_path, then | {"profiles.yml": PROFILE})


def test_the_package_knows_every_file_that_the_release_wrote(tmp_path):
    folder = unpack(tmp_path) / "meters"
    known = read_originals(folder).files
    assert known.keys() == {*texts(folder), "profiles.yml"}
    assert [name for name, text in known.items() if text != (folder / name).read_text("utf-8")] == ["dyetest.yml"]


def test_an_unedited_sample_becomes_a_new_one_and_a_second_run_changes_nothing(sample):
    assert "spread over the days" in upgrade(sample)
    assert texts(sample) == todays(empty=False)
    assert not (sample / "models/quality").exists()
    before = files_under(sample)
    assert "up to date" in upgrade(sample)
    assert files_under(sample) == before


def test_windows_line_endings_and_byte_order_marks_are_no_edits(sample):
    for name, text in texts(sample).items():
        (sample / name).write_text(text + " \n" * name.endswith(".sql"), encoding="utf-8-sig", newline="\r\n")
    assert [one["path"] for one in json.loads(upgrade(sample, "--json").partition("\n")[2])["edits"]] == [
        "profiles.yml"
    ]
    assert {name: text.removesuffix(" \n") for name, text in texts(sample).items()} == todays(empty=False)
    assert b"\r\n" in (sample / MODEL).read_bytes()


def test_settings_and_own_files_stay_and_no_secret_is_shown(released):
    own = {"models/meter/own.sql": "select 1\n", "models/quality/own.yml": "# Ours.\n", "tests/meter/own.sql": "--\n"}
    write(released, own)
    edit(released / "dbt_project.yml", "quarantine_share: 0.5", "quarantine_share: 0.2  # Agreed in May.")
    edit(released / "dbt_project.yml", "mwh: 1000}", "mwh: 1000, therm: 29.3}")
    settings = yaml.safe_load((released / "dyetest.yml").read_text())
    output = upgrade(released)

    now, new = texts(released), yaml.safe_load(todays(empty=True)["dbt_project.yml"])["vars"]
    new["quarantine_share"], new["units"]["kWh"]["therm"] = 0.2, 29.3
    assert yaml.safe_load(now["dbt_project.yml"])["vars"] == new
    assert "# Agreed in May." in now["dbt_project.yml"]
    assert all(yaml.safe_load(now["dyetest.yml"])[key] == settings[key] for key in ("load", "notify"))
    assert now.keys() == todays(empty=True).keys() | own.keys() and own.items() <= now.items()
    assert (released / "profiles.yml").read_text() == PROFILE
    assert "hunter2" not in output and "28431" not in output


def test_a_sample_that_reads_the_landing_table_gets_its_vars(sample):
    edit(sample / "dbt_project.yml", "meter_source: sample", "meter_source: landing")
    upgrade(sample)
    assert yaml.safe_load(texts(sample)["dbt_project.yml"]) == yaml.safe_load(todays(empty=True)["dbt_project.yml"])
    assert "up to date" in upgrade(sample)


def test_an_edit_that_merges_is_kept(later):
    (later / MODEL).write_text("{{ config(alias='means') }}\n" + (later / MODEL).read_text())
    assert "+{{ config(alias='means') }}" in upgrade(later)
    assert texts(later) == todays(False) | {MODEL: "{{ config(alias='means') }}\n" + todays(False)[MODEL]}


@pytest.mark.parametrize(("name", "old", "new"), [(MODEL, "order by 1", "order by 2"), ("macros/gone.sql", "1", "2")])
def test_an_edit_that_does_not_merge_stops_everything_until_it_is_forced(later, name, old, new):
    edit(later / name, old, new)
    before, edited = files_under(later), (later / name).read_bytes()
    output = upgrade(later, status=1)
    assert f"+{edited.decode().splitlines()[-1]}" in output and "--force" in output
    assert files_under(later) == before

    upgrade(later, "--force")
    assert texts(later) == todays(empty=False)
    assert (later / ".dyetest/upgrade-1" / name).read_bytes() == edited


@pytest.mark.parametrize(("line", "status"), [("-- Sorted for Finance.", 0), ("-- depends_on: {{ ref('own') }}", 1)])
def test_a_comment_without_effect_stops_nothing(later, line, status):
    edit(later / MODEL, "order by 1\n", f"order by 1\n{line}\n")
    upgrade(later, status=status)
    assert line in (later / ("" if status else ".dyetest/upgrade-1") / MODEL).read_text()


def test_a_file_stays_deleted_or_where_the_user_moved_it(later):
    (later / "selectors.yml").unlink()
    (later / MODEL).rename(later / "models/rpt_region_mean.sql")
    upgrade(later)
    expected = todays(empty=False)
    expected["models/rpt_region_mean.sql"] = expected.pop(MODEL)
    del expected["selectors.yml"]
    assert texts(later) == expected


def test_an_own_file_is_never_overwritten(released):
    write(released, {"tests/generic/usual_volume.sql": "-- Ours.\n"})
    before = files_under(released)
    assert "Rename yours" in upgrade(released, "--force", status=2)
    assert files_under(released) == before


def test_a_dry_run_changes_nothing(released):
    before = files_under(released)
    assert "dry run" in upgrade(released, "--dry-run")
    assert files_under(released) == before


def test_a_target_that_is_mistyped_stops_the_upgrade(released):
    before = files_under(released)
    assert "Did you mean 'far'" in upgrade(released, "--target", "fra", status=1)
    assert files_under(released) == before


def test_a_write_that_fails_half_way_is_undone(released):
    # The record is the last file to be written, and its draft can't be.
    (released / ".dyetest/.originals.json.gz.part").mkdir(parents=True)
    before = files_under(released)
    assert "Nothing was changed" in upgrade(released, status=2)
    assert files_under(released) == before


def test_an_upgrade_that_is_killed_half_way_is_finished_by_the_next(released):
    edit(released / "models/meter/meter_readings.yml", "    data_tests:\n", "    data_tests:\n      - own_test\n")
    killed_at_a_removal = (
        "import os, sys; from dyetest.cli import main; "
        "sys.addaudithook(lambda event, given: event == 'os.remove' and 'meters/models/quality' in str(given[0]) "
        "and os._exit(9)); main()"
    )
    done = subprocess.run([sys.executable, "-c", killed_at_a_removal, "init", released, "--upgrade"])
    assert done.returncode == 9 and (released / "models/ledger").exists() and (released / "models/quality").exists()
    # The first run's own changes are not taken for the user's.
    assert "models/meter/meter_readings.yml (moves to" in upgrade(released)
    assert texts(released).keys() == todays(empty=True).keys()
    assert texts(released)["models/meter/staging/meter_readings.yml"].count("own_test") == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "Upgrade dyetest"),
        ({"version": "99.0"}, "Upgrade dyetest"),
        ({"files": {"models/../../elsewhere.sql": ""}}, "damaged"),
        ({"files": None}, "damaged"),
        (None, "restore that file"),
    ],
)
def test_a_record_that_cannot_be_used_is_refused(later, change, message):
    record = json.loads(gzip.decompress((later / RECORD).read_bytes()))
    (later / RECORD).write_bytes(gzip.compress(json.dumps(record | change).encode())) if change else (
        later / RECORD
    ).unlink()
    before = files_under(later)
    assert message in upgrade(later, status=2)
    assert files_under(later) == before


def test_flags_of_an_upgrade_need_one(tmp_path):
    done = CliRunner().invoke(main, ["init", str(tmp_path / "new"), "--dry-run"])
    assert "--dry-run needs --upgrade" in done.output and not (tmp_path / "new").exists()


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize(
    "command",
    [
        "load inbox/1-january.csv --again",
        "deliveries",
        "withdraw 1 --reason wrong",
        "release 1 --reason right",
        "export --draft",
        "notify --to events.jsonl",
        "status",
        "recheck uniqueness",
        "trace --region north",
        "retain 1 --delete",
    ],
)
def test_a_command_asks_for_the_upgrade_and_changes_nothing(unpacked, release, command):
    old = Landing(unpacked[release])
    before = files_under(old.folder)
    done = old.run(*command.split())
    assert done.exit_code == 2 and "Run `dyetest init . --upgrade`" in done.stderr
    assert files_under(old.folder) == before


@pytest.mark.parametrize("release", RELEASES)
def test_month_tells_its_receivers_to_upgrade(tmp_path, release):
    old = Landing(unpack(tmp_path, release) / "meters")
    assert old.run("month", "inbox/1-january.csv", "--to", "events.jsonl").exit_code == 2
    assert "--upgrade" in json.loads((old.folder / "events.jsonl").read_text().splitlines()[-1])["message"]


def test_old_models_are_known_without_their_record_and_in_a_package(tmp_path):
    old = Landing(unpack(tmp_path, "262f83f") / "meters")
    (old.folder / RECORD).unlink()
    assert "--upgrade" in old.run("retain", 1, "--delete").stderr
    consumer = Landing(write(tmp_path / "shop", {"dbt_project.yml": "name: shop\nversion: 0.0.1\n"}))
    assert "models of dyetest" not in consumer.run("status").stderr
    (consumer.folder / "dbt_packages").mkdir()
    old.folder.rename(consumer.folder / "dbt_packages/dyetest")
    assert "dbt deps" in consumer.run("status").stderr
