"""dyetest's verdicts on the fixture projects are those of real dbt on an edited copy."""

import json
import shutil
from contextlib import chdir
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import duckdb
import pytest
import yaml
from agreement import compare, graded, mutated
from answers import Remembered, files_in
from built_tables import Varies
from forked_dbt import forked_dbt
from patched_builds import PatchOracle
from real_builds import Oracle

from support import long

pytestmark = pytest.mark.slow

PROJECTS = Path(__file__).parents[1] / "projects"


@dataclass(frozen=True)
class Case:
    swept: int = 8
    """How many generated faults to try beside the fixture's own."""
    sql: str = ""
    """Runs after the fixture's setup.sql."""
    variables: dict = field(default_factory=dict)
    varies: dict = field(default_factory=dict)
    build_all: bool = False
    newest: dict | None = None
    """By table, the rows of its newest load. Without it, incremental models are built from scratch."""
    models: tuple = ()
    """If there are any, the fixture's other models are removed."""
    without: tuple = ()
    """Faults of the fixture's own that are not tried."""
    for_real_dbt: dict = field(default_factory=dict)
    """Text to add to files, for what dyetest supplies by itself."""
    unknown: int = 0
    """On how many faults dyetest can't tell. Those agree with anything."""
    known_disagreements: dict = field(default_factory=dict)
    """The faults on which dyetest is wrong. Each must still disagree, so that a fix removes it from here."""


def ending_now(table, column):
    """dbt measures freshness from now."""
    return f"update {table} set {column} = {column} + (select timezone('UTC', now()) - max({column}) from {table})"


CASES = {
    "as_dbt_has_it": Case(sql=ending_now("raw.orders", "loaded_at"), build_all=True),
    "as_it_lands": Case(swept=36),
    "clinic": Case(),
    "compiling_reads_the_warehouse": Case(
        for_real_dbt={"dbt_project.yml": "vars: {dyetest_sandbox: true, dyetest_today: '2025-01-06'}"}
    ),
    "daily_orders": Case(),
    "file_sources": Case(swept=12),
    "growing_shop": Case(swept=10),
    "in_microbatches": Case(swept=4),
    "inputs_in_hiding": Case(
        variables={"with_extras": True},
        build_all=True,
        for_real_dbt={"dbt_packages/warehouse/models/a_hard_coded.sql": "-- depends_on: {{ ref('shop_names') }}"},
    ),
    "loaded_bit_by_bit": Case(
        swept=28,
        newest={"raw.orders": "id >= 348", "raw.payments": "id >= 580", "raw.tickets": "id >= 59"},
        models=("appended", "on_top", "merged", "whole_days", "by_id", "edited_tickets"),
    ),
    "many_orders": Case(),
    "models_keep_state": Case(swept=12, newest={"updates": "day = '2025-01-04'"}),
    "paid_orders": Case(swept=10),
    # Real dbt has no time limit, so it would never finish `hangs`.
    "partly_broken": Case(swept=4, unknown=1, without=("hangs",), varies={"sampled": Varies(rows="true")}),
    "read_by_their_loaders": Case(swept=16),
    "related_inputs": Case(swept=16, sql=ending_now("raw.orders", "placed_at")),
    "small_shop": Case(),
    "test_configs": Case(),
    "tested_orders": Case(swept=12),
    "varies_by_itself": Case(
        swept=4,
        unknown=2,
        varies={"latest": Varies(rows="id = 7"), "revenue": Varies(rows="true"), "drawn": Varies(rows="true")},
    ),
}
WEEKLY = ("as_dbt_has_it", "related_inputs", "clinic", "daily_orders", "growing_shop", "many_orders", "paid_orders")
"""The first two need real builds each time, and the others are plain projects."""
WITHOUT_SLIPS = {"compiling_reads_the_warehouse", "daily_orders", "in_microbatches", "inputs_in_hiding"}
WITHOUT_SLIPS |= {"read_by_their_loaders", "test_configs"}
FOR_MUTANTS = {"edited_by_hand": Case(newest={"raw.loads": "weighed_at >= '2025-03-16'"})}
NOT_RUN = {
    "alerts": "It installs this repository as a package, from outside its own folder.",
    "base": "It is only the files that the others share.",
    "casts_and_divisions": "It shows where a server differs from DuckDB.",
    "ledger_consumer": "It installs this repository as a package, from outside its own folder.",
    "on_a_server": "It needs PostgreSQL.",
    "on_a_server_and_varies": "It needs PostgreSQL.",
    "on_spark": "It needs Spark.",
    "package_consumer": "It has no seed or source.",
    "reaches_outside": "Real dbt would write outside the copy, and a hook remakes the input, which undoes any edit.",
    "under_review": "It is the base of pull requests, whose figures the tests of review check with plain SQL.",
}


@pytest.fixture(scope="module")
def dbt():
    with forked_dbt() as run:
        yield run


def test_every_fixture_is_run_or_has_a_reason():
    assert {folder.name for folder in PROJECTS.iterdir() if folder.is_dir()} == {*CASES, *FOR_MUTANTS, *NOT_RUN}


@pytest.mark.parametrize("name", [*(name for name in CASES if name not in WEEKLY), *long(*WEEKLY)])
def test_real_dbt_agrees(name, dbt, tmp_path):
    case, root = CASES[name], tmp_path / "root"
    project = set_up(name, case, root / "project")
    results = own_and_swept(project, case, tmp_path / "out")
    agreement = compare(oracle_for(name, Oracle, dbt, project, tmp_path), results)
    print(agreement)
    assert agreement.faults >= case.swept
    assert len(agreement.unknown) == case.unknown, agreement.unknown
    assert agreement.disagreements.keys() == case.known_disagreements.keys(), agreement


@pytest.mark.parametrize("name", [*FOR_MUTANTS, *long(*sorted(CASES.keys() - WITHOUT_SLIPS))])
def test_real_dbt_agrees_on_mutants(name, dbt, tmp_path):
    case = (CASES | FOR_MUTANTS)[name]
    project = set_up(name, case, tmp_path / "root" / "project")
    loading = "--next-batch" if case.newest else "--no-next-batch"
    most = 30 if name in FOR_MUTANTS else 6
    results = mutated(project, tmp_path / "out", loading, "--max-mutants", most, "--vars", json.dumps(case.variables))
    agreement = compare(oracle_for(name, PatchOracle, dbt, project, tmp_path), results)
    print(agreement)
    assert agreement.faults > len(agreement.unknown) and not agreement.disagreements, agreement


def oracle_for(name, kind, dbt, project, tmp_path):
    case = (CASES | FOR_MUTANTS)[name]
    for file, addition in case.for_real_dbt.items():
        with (project / file).open("a", encoding="utf-8") as stream:
            print(addition, file=stream)
    oracle = partial(
        kind,
        dbt,
        project,
        tmp_path / "oracle",
        project.parent,
        case.variables,
        case.varies,
        case.build_all,
        case.newest,
    )
    files = files_in(PROJECTS / "base", PROJECTS / name)
    if kind is PatchOracle:
        name, files = f"mutants_of_{name}", [*files, Path(__file__).with_name("patched_builds.py")]
    settings = case.sql, case.variables, case.varies, case.build_all, case.for_real_dbt, case.newest, case.models
    # Data that ends now is other data in each run.
    return oracle() if "now()" in case.sql else Remembered(name, files, settings, oracle)


def test_a_callback_sees_what_was_built_with_each_fault(dbt, tmp_path):
    project = set_up("models_keep_state", Case(), tmp_path / "project")
    oracle, counts = Oracle(dbt, project, tmp_path / "oracle"), []
    for kind in ("drop_rows", "duplicate_rows"):
        fault = {"input": "raw.updates", "kind": kind, "where": "account = '42'"}
        oracle.verdict(fault, lambda fault, db: counts.extend(db.execute("select count(*) from history").fetchone()))
    assert counts == [16, 24]


def test_impact_is_what_plain_sql_gives_on_the_tables_that_dbt_built(dbt, tmp_path):
    project = set_up("small_shop", Case(), tmp_path / "project")
    faults = graded(project, tmp_path / "out", "--sweep", "--max-faults", 32)
    oracle, keys, compared = (
        Oracle(dbt, project, tmp_path / "oracle"),
        {"sales": "order_id", "lifetime": "customer_id"},
        [],
    )
    figures = {"rows": "count(*)", "sum": "sum({})", "mean": "avg({})", "nulls": "count(*) - count({})"}
    clean = {}

    def keep(_, db):
        clean.update({model: db.execute(f"select * from {model}").fetchall() for model in keys})

    oracle.verdict({"input": "raw.stores", "kind": "scale", "column": "tax_rate", "factor": 2}, keep)
    for fault in (fault for fault in faults if fault["impact"]):

        def compare_figures(_, db, fault=fault):
            for one in fault["impact"]:
                model, column = one["model"], one["column"]
                if (one["measure"], one["after"]) == ("rows", None):
                    with pytest.raises(duckdb.Error):
                        db.execute(f"select * from {model}").fetchall()
                    continue
                names = [name for name, *_ in db.execute(f"select * from {model}").description]
                if one["measure"] in figures and column in (None, *names):
                    found = db.execute(f"select {figures[one['measure']].format(column)} from {model}").fetchone()[0]
                    assert one["after"] == pytest.approx(float(found or 0)), (fault["name"], one)
                elif fault["kind"] in ("scale", "set_null", "flip_sign") and column != keys[model]:
                    at, key = names.index(column), names.index(keys[model])
                    before = {row[key]: row[at] for row in clean[model]}
                    rows = db.execute(f"select * from {model}").fetchall()
                    assert one["after"] == sum(row[at] != before.get(row[key], row[at]) for row in rows), fault["name"]
            compared.append(fault["name"])

        oracle.verdict(fault["definition"], compare_figures)
    assert len(compared) >= 20


def set_up(name, case, project):
    for layer in ("base", name):
        shutil.copytree(PROJECTS / layer, project, dirs_exist_ok=True)
    for file in (file for file in project.glob("*s/**/*.sql") if case.models and file.stem not in case.models):
        file.unlink()
    if (setup := project / "setup.sql").exists():
        with chdir(project), duckdb.connect("fixture.duckdb") as db:
            db.execute(f"{setup.read_text(encoding='utf-8')}\n;{case.sql}")
    return project


def own_and_swept(project, case, out):
    file = project / "dyetest.yml"
    config = yaml.safe_load(file.read_bytes()) if file.exists() else {}
    own = [fault for fault in config.get("faults", []) if fault["name"] not in case.without]
    if case.without:
        file.write_text(yaml.safe_dump(config | {"faults": own}), encoding="utf-8")
    loading = "--next-batch" if case.newest else "--no-next-batch"
    return graded(
        project, out, loading, "--sweep", "--max-faults", len(own) + case.swept, "--vars", json.dumps(case.variables)
    )
