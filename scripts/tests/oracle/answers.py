"""Real dbt's verdicts, kept in answers/ by project, fault and versions. `make oracle` asks for them anew."""

import json
import os
from dataclasses import asdict
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from real_builds import Verdict

HERE = Path(__file__).parent
VERSIONS = {name: version(name) for name in ("dbt-core", "dbt-duckdb", "duckdb")}
_ORACLE = [HERE / f"{name}.py" for name in ("built_tables", "field_edits", "input_edits", "real_builds", "table_edits")]


class Remembered:
    """An oracle that builds only what is not on record. `files` and `settings` are all that the project depends on."""

    def __init__(self, name, files, settings, new_oracle):
        self._file, self._oracle = HERE / "answers" / f"{name}.json", cache(new_oracle)
        texts = [(file.name, file.read_bytes().replace(b"\r\n", b"\n")) for file in [*_ORACLE, *sorted(files)]]
        self._key = {"versions": VERSIONS, "project": _digest([texts, settings])}
        self._is_renewed = bool(os.environ.get("DYETEST_ASK_DBT"))
        kept = json.loads(self._file.read_text()) if self._file.exists() and not self._is_renewed else {}
        self._verdicts = kept["verdicts"] if kept.get("key") == self._key else {}

    def verdict(self, fault):
        key = f"{fault['name']} {_digest(sorted(fault.items()))}"
        if key not in self._verdicts:
            self._verdicts[key] = asdict(self._oracle().verdict(fault))
            if self._is_renewed:
                self._save()
        return Verdict(**self._verdicts[key])

    def _save(self):
        lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(one)}" for key, one in sorted(self._verdicts.items()))
        self._file.parent.mkdir(exist_ok=True)
        self._file.write_text(f'{{"key": {json.dumps(self._key)}, "verdicts": {{\n{lines}\n}}}}\n')


def files_in(*folders):
    return [file for folder in folders for file in folder.rglob("*") if file.is_file() and file.suffix != ".pyc"]


def _digest(value):
    return sha256(repr(value).encode()).hexdigest()[:16]
