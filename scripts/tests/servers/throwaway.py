"""A PostgreSQL server and a Spark session that live as long as a test needs them, on loopback only."""

import itertools
import os
import secrets
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg2


class Postgres:
    def __init__(self, port, password):
        self._admin = {"PGHOST": "127.0.0.1", "PGPORT": str(port), "PGUSER": "dyetest", "PGPASSWORD": password}
        self._numbers = itertools.count(1)

    def new_database(self):
        """The environment that reaches an empty database, as a superuser."""
        name = f"test_{next(self._numbers)}"
        postgres_query(self._admin | {"PGDATABASE": "postgres"}, f"create database {name}")
        return self._admin | {"PGDATABASE": name}


def postgres_query(environment, sql):
    """Runs and commits statements, and gives the rows of the last one."""
    keys = {"host": "PGHOST", "port": "PGPORT", "user": "PGUSER", "password": "PGPASSWORD", "dbname": "PGDATABASE"}
    with closing(psycopg2.connect(**{key: environment[name] for key, name in keys.items()})) as db:
        db.autocommit = True
        cursor = db.cursor()
        cursor.execute(sql)
        return cursor.fetchall() if cursor.description else []


def reader_of_raw(admin):
    """The environment of a new role that can read the schema `raw` and create schemas, and nothing else."""
    name = admin["PGDATABASE"]
    postgres_query(
        admin,
        f"""
        create role reader_of_{name} login password 'hunter2';
        revoke all on database {name} from public;
        grant connect, create, temporary on database {name} to reader_of_{name};
        grant usage on schema raw to reader_of_{name};
        grant select on all tables in schema raw to reader_of_{name};
        """,
    )
    return admin | {"PGUSER": f"reader_of_{name}", "PGPASSWORD": "hunter2"}


@contextmanager
def running_postgres():
    programs = _postgres_programs()
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.getuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="postgres-") as name:
        folder, port, password = Path(name), free_port(), secrets.token_hex(12)
        (folder / "password").write_text(password)
        for path in (folder, folder / "password") if user else ():
            shutil.chown(path, user)

        def run(program, *arguments):
            command = [programs / program, "--pgdata=data", *arguments]
            done = subprocess.run(command, cwd=folder, user=user, capture_output=True, text=True)
            log = (folder / "log").read_text() if (folder / "log").exists() else ""
            assert done.returncode == 0, done.stderr + log

        run("initdb", "-U", "dyetest", "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-locale", "-N")
        settings = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off -c jit=off -c timezone=UTC -c wal_level=logical"
        run("pg_ctl", "start", "--wait", "--log=log", "-o", settings)
        try:
            yield Postgres(port, password)
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


def _postgres_programs():
    """Debian keeps them off the PATH."""
    found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    assert found, "These tests need PostgreSQL's server programs: install it, or put pg_ctl on the PATH."
    return Path(found).resolve().parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def spark_environment():
    """A session that starts quickly on little data. It keeps its tables in the folder that dbt is run in."""
    assert shutil.which("java") or os.environ.get("JAVA_HOME"), "These tests need Java 17 or newer, for Spark."
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.default.parallelism": "1",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.codegen.wholeStage": "false",
    }
    options = [word for key, value in settings.items() for word in ("--conf", f"{key}={value}")]
    return {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "localhost",
        "PYSPARK_PYTHON": sys.executable,
        "PYSPARK_SUBMIT_ARGS": shlex.join(["--master", "local[2]", "--driver-memory", "2g", *options, "pyspark-shell"]),
    }
