"""The oracle: what a user would see with a fault in their real file or table. It imports nothing of dyetest."""

import json
import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

import duckdb
import yaml
from built_tables import Varies, has_changed, is_identical, read
from input_edits import drop, inject
from table_edits import quoted, text

MODELS = ("model", "snapshot")
_OTHER_COLUMNS = ("drop_column", "rename_column")
_SNAPSHOT_STAMPS = Varies(noise=("dbt_scd_id", "dbt_updated_at", "dbt_valid_from"))


@dataclass(frozen=True)
class Verdict:
    outcome: str
    """One of dyetest's, or `undecided` where chance hides whether a fault is missed or inert."""
    detector: str | None = None
    lag: int | None = None
    fired: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    perhaps_changed: list[str] = field(default_factory=list)


class Oracle:
    """Builds a copy of `project` twice on clean data, and then once for each fault.

    The project must read and write only under `root`, by relative paths. `varies` has a `Varies` by model name. With
    `build_all`, a fault rebuilds every model, for a project whose graph does not show all that a model reads.
    `newest` has, by a table's name, a condition for the rows of its newest load. The project is then built without
    those first, and a fault's `build` says whether it comes in the next load or in a full refresh.
    """

    def __init__(self, dbt, project, scratch, root=None, variables=None, varies=None, build_all=False, newest=None):
        self._newest = newest
        root = root or project
        self._dbt, self._varies, self._build_all = dbt, varies or {}, build_all
        self._variables = json.dumps(variables or {})
        # Every build is in the same folder, as dbt's partial parsing remembers paths.
        self._work, self._clean = scratch / "work", scratch / "clean"
        self.project = self._work / project.relative_to(root)
        shutil.copytree(root, self._work, ignore=shutil.ignore_patterns(".git", ".venv", "logs", "target"))
        self._database = self._find_database()

        self._command("parse")
        manifest = self._artifact("manifest.json")
        self.nodes = manifest["nodes"] | manifest["sources"]
        self._parents = {node: manifest["parent_map"][node] for node in self.nodes}
        self._exposed = {node for one in manifest["exposures"].values() for node in one["depends_on"]["nodes"]}
        seeds = self._of_type(self.nodes, "seed")
        if seeds:
            # A source may be the table of a seed, with no edge between them.
            self._command("seed", "--full-refresh")

        (self._on_clean_data, self._contents), (again, self._contents_again) = (self._build_clean() for _ in range(2))
        self._usable = {
            node
            for node, status in self._on_clean_data.items()
            if status in ("success", "pass", "warn") and again.get(node) == status
        }
        shutil.copytree(self._work, self._clean)

    def verdict(self, fault, on_built=None):
        """`fault` is a definition from results.json, with the plan's `references` if it cascades.

        `on_built(fault, db)` may query what was built with it.
        """
        if not self._newest:
            return self._verdict(fault, on_built, ())
        next_load = self._verdict(fault, on_built, ("incremental", "snapshot"))
        if fault["build"] != "full_refresh":
            return next_load
        refreshed = self._verdict(fault, on_built, ("snapshot",))
        return (
            refreshed if {*next_load.changed, *next_load.fired} < {*refreshed.changed, *refreshed.fired} else next_load
        )

    def _verdict(self, fault, on_built, keeping):
        self._restore()
        edited, roots = self._find_input(fault["input"])
        for child in self._inject(fault):
            roots |= self._find_input(child)[1]
        lags = self._lags(roots)
        reached = self._usable & (self.nodes.keys() if self._build_all else lags.keys())
        models = self._of_type(reached, *MODELS)
        with self.connect() as db:
            # A plain build fills a seed's table as it is. A file with other columns takes a full refresh.
            self._drop(db, models | (self._of_type({edited}, "seed") if fault["kind"] in _OTHER_COLUMNS else set()))
            for model in (model for model in models if self.nodes[model]["config"]["materialized"] in keeping):
                db.execute(f"create table {self.nodes[model]['relation_name']} as from earlier.{self._name(model)}")
        selected = models | self._of_type(reached, "test") | self._of_type(roots, "seed")
        statuses = {}
        if self._of_type(roots, "seed") and self._of_type(roots, "source"):
            # Nothing tells dbt to load a seed before the readers of a source that is the same table.
            statuses = self._build(self._of_type(roots, "seed"))
            selected = set() if "error" in statuses.values() else selected - roots
        statuses |= self._build(selected) | self._freshness(reached)
        with self.connect() as db:
            is_refused = "error" in (statuses.get(seed) for seed in self._of_type(roots, "seed"))
            is_injected = is_refused or not is_identical(self._read(db, edited), self._contents[edited])
            changes = {
                self._name(model): has_changed(
                    self._read(db, model), self._contents[model], self._contents_again[model]
                )
                for model in models
                if statuses.get(model) == "success"
            }
            if on_built:
                on_built(fault, db)
        return self._judge(statuses, lags, changes, roots) if is_injected else Verdict("not_injected")

    @contextmanager
    def connect(self):
        with duckdb.connect(self._database, config={"threads": 1}) as db:
            db.execute(f"set file_search_path = {text(self.project)}")
            yield db

    def _inject(self, fault):
        """Edits the input, and those that `cascade` reaches. Returns the names of all that were edited."""
        cascade = fault.get("cascade")
        links = [
            (child, column, *target.rsplit(".", 1))
            for child, columns in fault.get("references", {}).items()
            for column, target in columns.items()
            if (cascade is True or child in (cascade or ())) and child not in (fault["input"], target.rsplit(".", 1)[0])
        ]
        order = TopologicalSorter({fault["input"]: []})
        for child, _, parent, _ in links:
            order.add(child, parent)
        losses, edited = {}, []
        for name in order.static_order():
            if name != fault["input"] and name not in losses:
                continue
            own = fault if name == fault["input"] else {"kind": "drop_rows", "where": " or ".join(losses[name])}
            with self.connect() as db:
                for other in self._of_type(self.nodes, "seed", "source"):
                    if quoted(other_name := self._input_name(other)) in own.get("where", "") and "." in other_name:
                        db.execute(
                            f"create temp table {quoted(other_name)} as from {self.nodes[other]['relation_name']}"
                        )
                inject(db, self.project, self.nodes[self._find_input(name)[0]], own)
                for child, column, _, key in (link for link in links if link[2] == name):
                    keys = f"select {quoted(key)}::varchar from"
                    lost = [text(value) for (value,) in db.execute(f"{keys} original except {keys} edited").fetchall()]
                    losses.setdefault(child, []).append(f"{quoted(column)}::varchar in ({', '.join(['null', *lost])})")
            edited.append(name)
        return edited

    def _judge(self, statuses, lags, changes, roots):
        seen = {
            "changed": sorted(model for model, change in changes.items() if change),
            "perhaps_changed": sorted(model for model, change in changes.items() if change is None),
        }

        def first(nodes, is_later):
            node = min(nodes, key=lambda node: (lags.get(node, len(self.nodes)), is_later(node), self._name(node)))
            return self._name(node), lags.get(node)

        failed = {node for node, status in statuses.items() if status == "fail"}
        warned = {node for node, status in statuses.items() if status == "warn" != self._on_clean_data[node]}
        if fired := failed | warned:
            names = sorted(map(self._name, fired))
            return Verdict("caught" if failed else "warned", *first(fired, warned.__contains__), names, **seen)
        if errored := {node for node, status in statuses.items() if status == "error"}:
            tests = self._of_type(errored, "test", "source")
            return Verdict("crashed", *first(errored, tests.__contains__), **seen)
        if seen["changed"] or roots & self._exposed:
            return Verdict("missed", **seen)
        return Verdict("undecided" if seen["perhaps_changed"] else "inert", **seen)

    def _build_clean(self):
        with self.connect() as db:
            self._drop(db, self._of_type(self.nodes, *MODELS))
        if self._newest:
            self._build_earlier_loads()
        statuses = self._build(None) | self._freshness(self.nodes)
        with self.connect() as db:
            stored = self._of_type(self.nodes, "seed", "source", *MODELS)
            return statuses, {node: self._read(db, node) for node in stored if self.nodes[node]["relation_name"]}

    def _build_earlier_loads(self):
        with self.connect() as db:
            db.execute("create schema if not exists earlier")
            for at, (table, newest) in enumerate(self._newest.items()):
                db.execute(f"create table earlier.whole_{at} as from {table}; delete from {table} where {newest}")
        self._build(None)
        with self.connect() as db:
            for model in self._of_type(self.nodes, *MODELS):
                node = self.nodes[model]
                db.execute(f"create or replace table earlier.{node['name']} as from {node['relation_name']}")
            for at, table in enumerate(self._newest):
                db.execute(f"create or replace table {table} as from earlier.whole_{at}; drop table earlier.whole_{at}")

    def _build(self, selected):
        """`dbt build`, and again for whatever it skipped because of a test. None selects as a plain build does."""
        statuses = {}
        while selected is None or selected:
            names = ["fqn:" + ".".join(self.nodes[node]["fqn"]) for node in sorted(selected or ())]
            selection = ["--indirect-selection", "empty", "--select", *names] if names else []
            results = self._results("run_results.json", "build", "--exclude-resource-type", "unit_test", *selection)
            ran = {node: status for node, status in results.items() if status != "skipped"}
            statuses |= ran
            broken = {node for node in self._of_type(statuses, "seed", *MODELS) if statuses[node] == "error"}
            selected = results.keys() - ran.keys() - self._lags(broken).keys() if ran else set()
        return statuses

    def _freshness(self, nodes):
        ruled = {node for node in self._of_type(nodes, "source") if _has_freshness_rule(self.nodes[node])}
        if not ruled:
            return {}
        selection = [f"source:{self._input_name(node)}" for node in ruled]
        results = self._results("sources.json", "source", "freshness", "--select", *selection)
        as_a_test = {"error": "fail", "warn": "warn", "pass": "pass"}
        return {node: as_a_test.get(results.get(node), "error") for node in ruled}

    def _results(self, artifact, *arguments):
        file = self.project / "target" / artifact
        file.unlink(missing_ok=True)
        printed = self._command(*arguments, "--threads", "1")
        assert file.exists(), printed
        results = self._artifact(artifact)["results"]
        return {result["unique_id"]: result["status"] for result in results if result["unique_id"] in self.nodes}

    def _command(self, *arguments):
        quiet = ["--quiet", "--log-level-file", "none", "--no-version-check"]
        return self._dbt(self.project, *arguments, *quiet, "--profiles-dir", ".", "--vars", self._variables)

    def _artifact(self, name):
        return json.loads((self.project / "target" / name).read_text(encoding="utf-8"))

    def _find_database(self):
        project, profiles = (
            yaml.safe_load((self.project / f"{name}.yml").read_bytes()) for name in ("dbt_project", "profiles")
        )
        profile = profiles[project["profile"]]
        output = profile["outputs"][profile["target"]]
        database = (self.project / output.get("path", "")).resolve()
        if (
            database.suffix not in (".duckdb", ".db")
            or not database.is_relative_to(self._work.resolve())
            or "attach" in output
        ):
            raise ValueError("The oracle needs a profile with one DuckDB file, at a relative path in the project.")
        return database

    def _restore(self):
        """Makes the work folder the clean build again, copying only the files that differ."""
        for file in list(self._work.rglob("*")):
            clean = self._clean / file.relative_to(self._work)
            if file.is_file() and not clean.exists():
                file.unlink()
            elif file.is_file() and file.stat().st_mtime_ns != clean.stat().st_mtime_ns:
                shutil.copy2(clean, file)

    def _find_input(self, name):
        """The node to edit, and every node that is the same table."""
        inputs = self._of_type(self.nodes, "seed", "source")
        (named,) = (node for node in inputs if name == self._input_name(node))
        same = {node for node in inputs if self.nodes[node]["relation_name"] == self.nodes[named]["relation_name"]}
        return next(iter(self._of_type(same, "seed")), named), same

    def _lags(self, roots):
        """For each node that `roots` reach, the models on the longest path to it."""
        lags = dict.fromkeys(roots, 0)
        for node in TopologicalSorter(self._parents).static_order():
            if reached := [lags[parent] for parent in self._parents.get(node, ()) if parent in lags]:
                lags[node] = max(reached) + (self.nodes[node]["resource_type"] in MODELS)
        return lags

    def _drop(self, db, nodes):
        """So that incremental models and snapshots are built from nothing."""
        for node in nodes:
            if self.nodes[node]["relation_name"]:
                drop(db, self.nodes[node])

    def _read(self, db, node):
        is_stamped = self.nodes[node]["config"].get("strategy") == "check"
        varies = self._varies.get(self._name(node), _SNAPSHOT_STAMPS if is_stamped else Varies())
        return read(db, self.nodes[node]["relation_name"], varies)

    def _of_type(self, nodes, *types):
        return {node for node in nodes if self.nodes[node]["resource_type"] in types}

    def _input_name(self, node):
        return ".".join(filter(None, (self.nodes[node].get("source_name"), self.nodes[node]["name"])))

    def _name(self, node):
        """A source gives a result only as its freshness."""
        source = self.nodes[node].get("source_name")
        return f"source_freshness_{source}_{self.nodes[node]['name']}" if source else self.nodes[node]["name"]


def _has_freshness_rule(source):
    rules = [(source["freshness"] or {}).get(level) or {} for level in ("warn_after", "error_after")]
    return any(rule.get("count") is not None for rule in rules)
