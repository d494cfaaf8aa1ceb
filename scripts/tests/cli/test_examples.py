"""The manual's examples run, and print what it shows. Each page starts in a new copy of the meter project."""

import os
import re
import subprocess

import pytest

from builds import JULY, SAMPLE
from support import BIN, ROOT, TESTS, warehouse

# These need a server, another tool, a download or the reader's project, and have tests or benchmarks of their own.
ELSEWHERE = re.compile(r"pip install|cd your-dbt-project|scripts/benchmarks|examples/checkers")
BEFORE_EACH_MERGE = ("README.md",)
NEXT = "dyetest-next-example"


def delivery(name, select):
    return f'mkdir -p inbox; python -c "import duckdb; duckdb.sql(\\"copy ({select}) to \'inbox/{name}\'\\")"\n'


ON_LANDING = "dyetest init own --empty; cd own\n"
STALLED = (
    f"select * replace (if(subscriber <= 'A040' and period = '2026-12', lag(index) over in_order, index) as index) \
from {SAMPLE} window in_order as (partition by subscriber order by period)"
)
TWICE = f"from {SAMPLE} where {JULY} union all from {SAMPLE} where {JULY}"
HALT_ON_DUPLICATES = """sed -i "/name: uniqueness/,/'uniqueness'/{s/'warn'/'error'/;s/'quarantine'/'halt'/}" \
models/meter/staging/meter_readings.yml\n"""
YEAR = ON_LANDING + delivery("year.csv", STALLED)

# The situation that the text around an example describes, by words of the example.
BEFORE = {
    "make demo": f'make() {{ [ $1 = test ] || command make -f "{ROOT}/Makefile" -o .venv/installed BIN="{BIN}" $1; }}',
    "--upgrade --dry-run": f'tar -xf "{TESTS}/formats/written-by-0.1.0.tar.xz"; cd meters',
    "dyetest load inbox": YEAR + "echo 'notify: {log: events.jsonl}' >> dyetest.yml",
    "python -c": "cd ..",
    "release east.csv": delivery("east.csv", f"from {SAMPLE} where {JULY}") + "dyetest load inbox/east.csv",
    "review --base main": "git init -qb main; git add -A; git -c user.name=A -c user.email=a@example.com commit -qm A",
    "dyetest trace": "dbt build",
    "dyetest retain": YEAR + "dyetest load inbox/*; dbt build",
    "dyetest recheck": YEAR + "dyetest load inbox/*; dbt build",
    "grant_override": HALT_ON_DUPLICATES + delivery("twice.csv", TWICE) + "dyetest load inbox/twice.csv; ! dbt build",
}


def examples(page):
    """Each with the output that the page shows after it. A block of `plaintext` is an illustration."""
    found = []
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S):
        if language in ("sh", "python"):
            found.append((language, code, []))
        elif language in ("", "text"):
            assert found and not ELSEWHERE.search(found[-1][1]), f"No example of {page.name} prints {code}"
            found[-1][2].append(code)
    return [example for example in found if not ELSEWHERE.search(example[1])]


def flowing(text):
    """Where a line wraps, and how a table is ruled, depends on the terminal."""
    return " ".join(text.replace("\u2500", " ").split())


PAGES = [
    pytest.param(page, id=name, marks=[pytest.mark.long] * (name not in BEFORE_EACH_MERGE))
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    for name in [page.relative_to(ROOT).as_posix()]
    if examples(page)
]


def test_the_pages_that_run_before_each_merge_exist():
    assert set(BEFORE_EACH_MERGE) <= {page.id for page in PAGES}


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES)
def test_a_page_runs_and_prints_what_it_shows(page, tmp_path):
    script = []
    for language, code, _ in examples(page):
        script += [*(steps for words, steps in BEFORE.items() if words in code), f"echo {NEXT}"]
        script.append(code if language == "sh" else f"python - <<'PYTHON'\n{code}PYTHON")
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(
        ["bash", "-ec", "\n".join(script)], cwd=warehouse(tmp_path), env=environment, text=True, **streams
    )
    assert done.returncode == 0, done.stdout[-3000:]
    outputs = zip(examples(page), done.stdout.split(NEXT)[1:], strict=True)
    stale = [
        f"The page shows:\n{part}\nThe example prints:{printed}"
        for (_, _, shown), printed in outputs
        for part in (part for block in shown for part in block.split("...\n") if part)
        if f" {flowing(part)} " not in f" {flowing(printed)} "
    ]
    if stale:
        pytest.fail("\n".join(stale), pytrace=False)
