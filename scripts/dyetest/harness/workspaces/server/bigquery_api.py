"""dbt-bigquery drops, copies, loads and describes tables through Google's API. Each call is heard as SQL."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from dyetest.dbt import patches

_IN_A_DATASET = re.compile(r"/projects/([^/]+)/datasets/([^/:]+)(?:/(?:tables|routines|models)(?:/([^/:]+))?)?.*")
_JOB = re.compile(r"/projects/[^/]+/(jobs|queries)(/.*)?")


@contextmanager
def api_overheard(hear: Callable[[str], object]) -> Iterator[None]:
    def request(send: Any, connection: Any, method: str, path: str, *rest: Any, **named: Any) -> Any:
        for sql in _as_sql(method, path, named.get("data") or {}):
            hear(sql)
        return send(connection, method, path, *rest, **named)

    def upload(send: Any, client: Any, file_obj: Any, destination: Any, *rest: Any, **named: Any) -> Any:
        hear(f"insert into `{destination}`")
        return send(client, file_obj, destination, *rest, **named)

    with patches.BIGQUERY_REQUEST.around(request), patches.BIGQUERY_UPLOAD.around(upload):
        yield


def _as_sql(method: str, path: str, body: dict[str, Any]) -> list[str]:
    place = _IN_A_DATASET.fullmatch(path)
    name = ".".join(filter(None, place.groups())) if place else ""
    if method == "GET":
        return [f"describe `{name}`"] if place and place[3] else []
    if _JOB.fullmatch(path):
        # The SQL of a query has been heard already.
        jobs = {kind: job for kind, job in body.get("configuration", {}).items() if isinstance(job, dict)}
        tables = [job["destinationTable"] for job in jobs.values() if job.get("destinationTable")]
        others = sorted(jobs.keys() - {"query", "copy", "load", "labels"})
        return [*(f"insert into `{_named(table)}`" for table in tables), *others]
    if created := body.get("tableReference") or body.get("routineReference"):
        name = name if place and place[3] else _named(created)
    if not name:
        return [f"{method} {path}"]
    return [f"alter {'table' if name.count('.') > 1 else 'schema'} `{name}`"]


def _named(reference: dict[str, str]) -> str:
    return ".".join(filter(None, map(reference.get, ("projectId", "datasetId", "tableId", "routineId"))))
