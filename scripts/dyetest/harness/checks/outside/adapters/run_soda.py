"""A checker that verifies Soda Core contracts. It may run in another environment, so it imports nothing of dyetest."""

import json
import os
import re
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

STATUSES = {"PASSED": "pass", "WARN": "warn", "FAILED": "fail"}
DATASET = re.compile(r"""(\bdataset:\s*)(?:"([^"\n]+)"|'([^'\n]+)'|([^\s,}#]+/[^\n,}#]*[^\s,}#]))""")


def in_sandbox(dataset: str) -> str:
    """A contract may name production's database and schema. The sandbox has the same table, perhaps elsewhere."""
    source, *place = dataset.split("/")
    relations = json.loads(Path(os.environ["DYETEST_RELATIONS"]).read_text(encoding="utf-8"))
    tables = {
        name: "/".join(part.replace('""', '"') for part in re.findall(r'"((?:[^"]|"")*)"', relation)[1:])
        for name, relation in relations.items()
    }
    wanted = [part.lower() for part in place[-2:]]
    for found in (
        {table for table in tables.values() if table.lower() == "/".join(wanted)},
        {table for name, table in tables.items() if name.lower() == ".".join(wanted)},
        {table for table in tables.values() if table.lower().split("/")[-1:] == wanted[-1:]},
    ):
        if len(found) == 1:
            return f"{source}/{found.pop()}"
    return "/".join([source, *place[-2:]])


def verify(contracts: list[str], folder: Path) -> list[dict[str, Any]]:
    try:
        import duckdb
        from soda_core.common.yaml import ContractYamlSource
        from soda_core.contracts import verify_contract_locally
        from soda_duckdb import DuckDBDataSource
    except ImportError as error:
        sys.exit(f"{error}. Install dyetest[soda], or name an interpreter that has soda-duckdb under `python`.")

    db = duckdb.connect(os.environ["DYETEST_DATABASE"], read_only=True, config={"autoinstall_known_extensions": False})
    db.execute("set file_search_path = ?", [os.environ["DYETEST_PROJECT_DIR"]])
    checks = []
    for contract in contracts:
        # Whatever data source the contract names, it is given the sandbox.
        text, copy = Path(contract).read_text(encoding="utf-8-sig"), folder / Path(contract).name
        text = DATASET.sub(lambda found: found[1] + json.dumps(in_sandbox(found[2] or found[3] or found[4])), text)
        copy.write_text(text, encoding="utf-8")
        source, *place = ContractYamlSource.from_file_path(str(copy)).parse().read_string("dataset").split("/")
        sandbox = DuckDBDataSource.from_existing_cursor(db, source)
        session = verify_contract_locally(data_sources=[sandbox], contract_file_path=str(copy), publish=False)
        results = [check for result in session.contract_verification_results for check in result.check_results]
        if not results:
            sys.exit(f"{contract} gave no results: {' '.join(session.get_errors_str().split())}")
        checks += [
            {
                "name": result.check.relative_path.removeprefix("columns.").replace("checks.", ""),
                "model": ".".join(place[-2:]),
                "status": STATUSES.get(result.outcome.name, "error"),
            }
            for result in results
            if result.outcome.name != "EXCLUDED"
        ]
    return checks


if __name__ == "__main__":
    with redirect_stdout(sys.stderr), tempfile.TemporaryDirectory() as scratch:
        verdicts = verify(sys.argv[1:], Path(scratch))
    json.dump({"format": 1, "checks": verdicts}, sys.stdout)
