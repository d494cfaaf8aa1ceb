import os
from pathlib import Path


def model(dbt, session):
    Path(os.environ["OUTSIDE"], "python.txt").write_text("written")
    return dbt.source("second", "items")
