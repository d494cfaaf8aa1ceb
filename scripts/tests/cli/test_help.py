"""`dyetest --help` is a new user's first screen."""

from click.testing import CliRunner

from dyetest.cli import main


def listed_by_job():
    text = CliRunner().invoke(main, ["--help"], terminal_width=80).output
    sections = [section.splitlines() for section in text.split("\n\n")]
    return {title: lines for title, *lines in sections if title.endswith(":") and title != "Options:"}


def test_commands_are_grouped_by_job():
    jobs = {title: [line.split()[0] for line in lines] for title, lines in listed_by_job().items()}
    assert list(jobs) == ["Grade your tests:", "Look at a dataset:", "Run the meter project:"]
    assert [names[0] for names in jobs.values()] == ["run", "profile", "init"]
    assert sorted(name for names in jobs.values() for name in names) == sorted(main.commands)


def test_each_command_has_a_whole_sentence_that_fits_80_columns():
    for line in (line for lines in listed_by_job().values() for line in lines):
        assert len(line) <= 80 and line.endswith(".") and not line.endswith("..."), line
