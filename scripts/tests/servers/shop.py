"""The project `on_a_server`, on a PostgreSQL database of its own."""

import json
import os
import shutil
import subprocess
import time

from support import BIN, TESTS, heed_ctrl_c
from throwaway import postgres_query, reader_of_raw

HANGS = {"name": "hangs", "input": "raw.orders", "kind": "flip_sign", "column": "amount", "where": "id = 1"}


class Shop:
    """The fixture project, and a database that holds its sources and what production built from them."""

    def __init__(self, admin, folder):
        self.admin, self.project = admin, folder / "project"
        shutil.copytree(TESTS / "projects" / "on_a_server", self.project)
        self.ask((self.project / "setup.sql").read_text(encoding="utf-8"))
        self.reader = reader_of_raw(admin)
        self.before = self.outside_scratch()

    def ask(self, sql):
        return postgres_query(self.admin, sql)

    def add(self, files):
        for name, text in files.items():
            (self.project / name).parent.mkdir(exist_ok=True)
            (self.project / name).write_text(text)

    def scratch(self):
        return {name for (name,) in self.ask("select nspname from pg_namespace where nspname like 'dyetest%'")}

    def outside_scratch(self):
        """Every schema and relation, with its grants and rows. xmin moves with any write, even of the same value."""
        own = "nspname not like 'dyetest%' and nspname not like 'pg_%' and nspname <> 'information_schema'"
        relations = self.ask(
            "select nspname, relname, relkind, relfilenode, cast(relacl as text), cast(nspacl as text) "
            f"from pg_namespace as n left join pg_class on relnamespace = n.oid where {own} order by 1, 2"
        )
        tables = [f"{schema}.{name}" for schema, name, kind, *_ in relations if kind == "r"]
        return relations, [self.ask(f"select cast(xmin as text), cast(t as text) from {name} as t") for name in tables]

    def start_hanging(self, scratch, *arguments, stderr=subprocess.DEVNULL):
        """Returns once a fault's query sleeps on the server."""
        (scratch / "hangs.yml").write_text(json.dumps({"faults": [HANGS]}))
        process = subprocess.Popen(
            [BIN / "dyetest", "run", "--config", scratch / "hangs.yml", "--jobs", "1", *arguments],
            cwd=self.project,
            env=os.environ | self.reader | {"TMPDIR": str(scratch)},
            stdout=subprocess.DEVNULL,
            stderr=stderr,
            preexec_fn=heed_ctrl_c,
        )
        while not self.sleepers():
            assert process.poll() is None
            time.sleep(0.2)
        return process

    def sleepers(self):
        return self.ask(
            "select pid from pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()"
        )
