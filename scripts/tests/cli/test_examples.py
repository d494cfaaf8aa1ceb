"""The manual's examples run. Each page starts in a new copy of the meter project, and its blocks run in order."""

import os
import re
import subprocess

import pytest

from builds import JULY, SAMPLE
from support import BIN, ROOT, warehouse

# These need a server, another tool, a download or many minutes, and have tests or benchmarks of their own.
ELSEWHERE = re.compile(r"pip install|scripts/benchmarks|examples/checkers|--max-faults 500")


def delivery(name, select):
    return f'mkdir -p inbox; python -c "import duckdb; duckdb.sql(\\"copy ({select}) to \'inbox/{name}\'\\")"\n'


ON_LANDING = "dyetest init own --empty; cd own\n"
STALLED = (
    f"select * replace (if(subscriber <= 'A040' and period = '2026-12', lag(index) over in_order, index) as index) \
from {SAMPLE} window in_order as (partition by subscriber order by period)"
)
TWICE = f"from {SAMPLE} where {JULY} union all from {SAMPLE} where {JULY}"
YEAR = ON_LANDING + delivery("year.csv", STALLED)

# The situation that the text around an example describes, by words of the example.
BEFORE = {
    "dyetest load inbox": YEAR + "echo 'notify: {log: events.jsonl}' >> dyetest.yml",
    "python -c": "cd ..",
    "dyetest trace": "dbt build",
    "dyetest retain": YEAR + "dyetest load inbox/*; dbt build",
    "dyetest recheck": YEAR + "dyetest load inbox/*; dbt build",
    "grant_override": delivery("twice.csv", TWICE) + "dyetest load inbox/twice.csv; ! dbt build",
}


def examples(page):
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [(language, code) for language, code in blocks if not ELSEWHERE.search(code)]


PAGES = [
    pytest.param(page, marks=[pytest.mark.long] * (page.stem in ("datasets", "ledger", "loading", "suggestions")))
    for page in sorted((ROOT / "docs").glob("*.md"))
    if examples(page)
]


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_runs(page, tmp_path):
    script = []
    for language, code in examples(page):
        script += [steps for words, steps in BEFORE.items() if words in code]
        script.append(code if language == "sh" else f"python - <<'PYTHON'\n{code}PYTHON")
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    shell = ["bash", "-exc", "\n".join(script)]
    done = subprocess.run(shell, cwd=warehouse(tmp_path), env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
