"""Trino, and emulators of Snowflake and BigQuery, on loopback. Each gives the output of a dbt profile."""

import json
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

from support import ROOT
from throwaway import free_port

PROGRAMS = ROOT / ".programs"
# No driver may look for a cloud's metadata service.
OFF_THE_CLOUD = dict.fromkeys(
    ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "NO_GCE_CHECK", "AWS_EC2_METADATA_DISABLED"], "true"
)


@contextmanager
def running_snowflake():
    port = free_port()
    with _serving([ROOT / ".venv-snowflake/bin/fakesnow", "-s", "--host", "127.0.0.1", "-p", port], port):
        login = dict.fromkeys(["user", "password", "warehouse"], "trial") | {"account": "fakesnow"}
        place = {"host": "127.0.0.1", "port": port, "protocol": "http", "database": "analytics"}
        yield {"type": "snowflake"} | login | place


@contextmanager
def running_bigquery():
    port = free_port()
    program = ROOT / ".venv-bigquery/bin/crucible"
    with _serving([program, "serve", "--dialect", "bigquery", "--host", "127.0.0.1", "--port", port], port):
        login = {"method": "oauth-secrets", "token": "trial-token", "job_retries": 0}
        yield {"type": "bigquery", "project": "analytics", "api_endpoint": f"http://127.0.0.1:{port}"} | login


@contextmanager
def running_trino():
    home, port = PROGRAMS / "opt/trino-server", free_port()
    with tempfile.TemporaryDirectory(prefix="trino-") as name:
        folder = Path(name)
        for part in ("plugin", "etc/catalog"):
            (folder / part).mkdir(parents=True)
        (folder / "plugin/memory").symlink_to(home / "plugin/memory")
        (folder / "etc/catalog/memory.properties").write_text("connector.name=memory")
        (folder / "etc/config.properties").write_text(
            f"""
            node.environment=trial
            node.bind-ip=127.0.0.1
            node.internal-address=127.0.0.1
            http-server.http.port={port}
            http-server.log.enabled=false
            discovery.uri=http://127.0.0.1:{port}
            task.concurrency=1
            """
        )
        java = [PROGRAMS / "bin/java", "-Xmx3g", "-XX:TieredStopAtLevel=1", "-Djdk.attach.allowAttachSelf=true"]
        command = [*java, "-Dconfig=etc/config.properties", "-cp", home / "lib/*", "io.trino.server.TrinoServer"]
        with _serving(command, port, folder, lambda: not json.load(urlopen(f"{_url(port)}/v1/info"))["starting"]):
            login = {"method": "none", "user": "trial"}
            yield {"type": "trino", "host": "127.0.0.1", "port": port, "database": "memory"} | login


@contextmanager
def _serving(command, port, folder=None, is_ready=lambda: True):
    assert Path(command[0]).exists(), f"There is no {command[0]}. `make test-servers` installs it."
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 300
            while not _answers(port, is_ready):
                assert process.poll() is None and time.monotonic() < deadline, (log.seek(0), log.read()[-3000:])
                time.sleep(0.5)
            yield
        finally:
            process.kill()
            process.wait()


def _answers(port, is_ready):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return is_ready()
    return False


def _url(port):
    return f"http://127.0.0.1:{port}"
