"""A mistake gets one message that names its cause, the right exit status, and no traceback."""

import duckdb
import pytest
from click.testing import CliRunner

from deliveries import Landing
from dyetest.cli import main
from support import fixture_project


@pytest.fixture
def project(tmp_path):
    return fixture_project("partly_broken", tmp_path)


def refused(project, *arguments):
    result = CliRunner().invoke(main, ["run", "--project-dir", str(project), "--jobs", "1", *arguments])
    assert isinstance(result.exception, SystemExit), result.exception
    assert result.stderr.count("Error: ") >= 1 and "Traceback" not in result.output
    return result.exit_code, result.stderr.partition("Error: ")[2]


@pytest.mark.parametrize(
    ("file", "old", "new", "status", "message"),
    [
        ("dyetest.yml", "kind: scale", "kind: scael", 2, "Did you mean 'scale'?"),
        ("dyetest.yml", "input: raw.events", "input: events", 2, "Did you mean 'raw.events'?"),
        ("dyetest.yml", "column: weight", "column: wieght", 2, "Did you mean 'weight'?"),
        (
            "dyetest.yml",
            "faults:",
            "suites: [stampd]\nfaults:",
            2,
            "Unknown selector 'stampd'. Did you mean 'stamped'?",
        ),
        ("profiles.yml", "fixture:", "fixtures:", 2, "Unknown profile 'fixture'. Did you mean 'fixtures'?"),
        ("profiles.yml", "type: duckdb", "type: redshift", 2, "uses the adapter redshift"),
        ("profiles.yml", "fixture.duckdb", "'md:shop?motherduck_token=hunter2'", 2, "not a local DuckDB file"),
        ("profiles.yml", "type: duckdb", "password: hunter2, [type", 2, "not valid YAML"),
        ("models/broken.sql", "source('raw', 'events')", "ref('nothing')", 3, "depends on a node named 'nothing'"),
    ],
)
def test_a_mistake_in_a_file(project, file, old, new, status, message):
    (project / file).write_text((project / file).read_text().replace(old, new))
    found, said = refused(project)
    assert (found, message in said, "hunter2" in said) == (status, True, False), said


def test_no_profiles_file(project):
    assert refused(project, "--profiles-dir", str(project / "models")) == (
        2,
        f"There is no profiles.yml in {project / 'models'}. Name its folder with --profiles-dir.\n",
    )


def test_a_locked_database(project):
    with duckdb.connect(project / "fixture.duckdb"):
        status, said = refused(project)
    assert (status, "fixture.duckdb is locked" in said) == (2, True)


def test_strict_with_one_broken_model(project):
    status, said = refused(project, "--strict")
    assert (status, "broken: it fails on clean data" in said, "no_such_column" in said) == (3, True, True)


def test_nothing_builds(project):
    (project / "fixture.duckdb").unlink()
    status, said = refused(project)
    assert (status, "The clean project does not build" in said, "events does not exist" in said) == (3, True, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--time-limit", "soon"], "such as 90s"),
        (["--vars", "a=1"], "YAML mapping"),
        (["--config", "absent.yml"], "Can't read absent.yml"),
        (["--against", __file__], "not a results.json"),
        (["--state", "."], "--select state:modified+"),
        (["--out", __file__], "not a writable folder"),
    ],
)
def test_a_wrong_call(project, arguments, message):
    status, said = refused(project, *arguments)
    assert (status, message in said) == (2, True), said


@pytest.mark.parametrize(
    ("setting", "message"),
    [("password: hunter2, [", "not valid YAML"), ("secrets: [{type: hunter2, secret: hunter2}]\n      ", "*****")],
)
def test_the_ledger_s_commands_show_no_secret(tmp_path, setting, message):
    landing = Landing.new(tmp_path)
    landing.edit("profiles.yml", "type: duckdb", setting + "type: duckdb")
    result = landing.run("status")
    assert (result.exit_code, message in result.stderr, "hunter2" in result.output) == (2, True, False), result.output
