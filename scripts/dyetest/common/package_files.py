"""Where the dbt project's files are: inside the package when installed from a wheel, else at the checkout's root."""

from pathlib import Path


def project_files() -> Path:
    packaged = Path(__file__).parents[1] / "meter_project"
    return packaged if packaged.is_dir() else Path(__file__).parents[3]
