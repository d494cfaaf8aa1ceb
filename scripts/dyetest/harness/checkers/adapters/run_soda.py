"""A checker that verifies Soda Core contracts. It may run in another environment, so it imports nothing of dyetest."""

import json
import os
import sys
from contextlib import redirect_stdout
from typing import Any

STATUSES = {"PASSED": "pass", "WARN": "warn", "FAILED": "fail"}


def verify(contracts: list[str]) -> list[dict[str, Any]]:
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
        source, *place = ContractYamlSource.from_file_path(contract).parse().read_string("dataset").split("/")
        sandbox = DuckDBDataSource.from_existing_cursor(db, source)
        session = verify_contract_locally(data_sources=[sandbox], contract_file_path=contract, publish=False)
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
    with redirect_stdout(sys.stderr):
        verdicts = verify(sys.argv[1:])
    json.dump({"format": 1, "checks": verdicts}, sys.stdout)
