"""Tests on real servers and on emulators: `make test-servers`. A fixture is what a dbt target needs to reach one."""

import os

import pytest

import stand_ins
from shop import Shop
from throwaway import running_postgres, spark_environment

# No test may reach a server that the developer's shell points at.
for variable in [name for name in os.environ if name.startswith(("PG", "DYETEST_S", "SPARK_", "HADOOP_CONF"))]:
    del os.environ[variable]


@pytest.fixture(scope="session")
def postgres_server():
    with running_postgres() as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    return postgres_server.new_database()


@pytest.fixture
def shop(postgres, tmp_path, monkeypatch):
    shop = Shop(postgres, tmp_path)
    for name, value in shop.reader.items():
        monkeypatch.setenv(name, value)
    return shop


@pytest.fixture(scope="session")
def spark():
    return spark_environment()


@pytest.fixture(scope="module", params=["snowflake", "bigquery", "trino"])
def stand_in(request):
    """The output of a profile."""
    with pytest.MonkeyPatch.context() as patch, getattr(stand_ins, f"running_{request.param}")() as output:
        for name, value in stand_ins.OFF_THE_CLOUD.items():
            patch.setenv(name, value)
        yield output
