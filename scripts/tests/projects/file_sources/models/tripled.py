from pathlib import Path


def model(dbt, session):
    factor = int(Path("data/factor.txt").read_text())
    Path("data/factor_used.txt").write_text(str(factor))
    return dbt.source("files", "rates").project(f"id, rate * {factor} as rate")
