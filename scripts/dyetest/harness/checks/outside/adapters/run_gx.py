"""A checker that validates GX suites. It may run in another environment, so it imports nothing of dyetest."""

import json
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any


def validate(suites: dict[str, str]) -> list[dict[str, Any]]:
    try:
        import duckdb
        import great_expectations as gx
    except ImportError as error:
        sys.exit(f"{error}. Install dyetest[gx], or name an interpreter that has it and duckdb under `python`.")

    relations = json.loads(Path(os.environ["DYETEST_RELATIONS"]).read_text(encoding="utf-8"))
    db = duckdb.connect(os.environ["DYETEST_DATABASE"], read_only=True, config={"autoinstall_known_extensions": False})
    db.execute("set file_search_path = ?", [os.environ["DYETEST_PROJECT_DIR"]])
    asset = gx.get_context(mode="ephemeral").data_sources.add_pandas("sandbox").add_dataframe_asset("model")
    batches = asset.add_batch_definition_whole_dataframe("whole")
    checks = []
    for model, file in suites.items():
        if model not in relations:
            # dyetest answers an unknown model with the near match.
            checks.append({"name": "suite", "model": model, "status": "error"})
            continue
        saved = json.loads(Path(file).read_bytes())
        batch = batches.get_batch(batch_parameters={"dataframe": db.sql(f"select * from {relations[model]}").df()})
        suite = gx.ExpectationSuite(name=model, expectations=saved["expectations"])
        # One at a time, since a suite's results come back in an order that depends on the data.
        checks += [_check(model, expectation, batch) for expectation in suite.expectations]
    return checks


def _check(model: str, expectation: Any, batch: Any) -> dict[str, Any]:
    name = ".".join(filter(None, [getattr(expectation, "column", None), expectation.expectation_type]))
    result = batch.validate(expectation)
    infos = [result.exception_info, *result.exception_info.values()] if result.exception_info else []
    errors = [info["exception_message"] for info in infos if hasattr(info, "get") and info.get("raised_exception")]
    severity = str(getattr(getattr(expectation, "severity", None), "value", "critical"))
    status = "error" if errors else "pass" if result.success else "fail" if severity == "critical" else "warn"
    failures = int((result.result or {}).get("unexpected_count") or 0)
    return {"name": name, "model": model, "status": status, "failures": failures, "message": " ".join(errors[:1])}


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        verdicts = validate(dict(zip(sys.argv[1::2], sys.argv[2::2], strict=True)))
    json.dump({"format": 1, "checks": verdicts}, sys.stdout)
