PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder --durations 15
# uv comes with the development tools, and installs the other environments in seconds.
UV := UV_NATIVE_TLS=1 $(BIN)/uv --quiet
export DO_NOT_TRACK := 1
# The tests start hundreds of Python processes, and each would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-servers test-versions test-long oracle lint lint-python lint-sql checkers environments

demo: .venv/installed
	$(BIN)/dbt build --quiet --exclude-resource-type test unit_test
	$(BIN)/dyetest run

test: lint
	$(PYTEST) -m 'not slow and not long'

test-slow: .venv/installed
	$(PYTEST) -m 'slow and not long'

# On throw-away servers and emulators. Needs PostgreSQL's server programs and Java.
test-servers: environments
	$(PYTEST) -m 'not long' scripts/tests/servers scripts/tests/dbt_api

# Beside dbt 1.10 with DuckDB 1.4, dbt 1.12 and dbt 2.
test-versions: .venv/installed .programs/installed
	$(BIN)/pytest scripts/tests/versions

# More seeds, years, pages and servers than a merge can wait for. It runs every week, and before a release.
test-long: environments oracle
	$(PYTEST) -m long --ignore scripts/tests/oracle
	$(PYTEST) -m long scripts/tests/servers

# Builds every fault of the oracle's tests with real dbt, and rewrites scripts/tests/oracle/answers.
oracle: .venv/installed
	DYETEST_ASK_DBT=1 $(BIN)/pytest -n auto scripts/tests/oracle scripts/tests/harness/test_loaders.py

lint: .venv/installed
	$(MAKE) --no-print-directory --jobs 2 lint-python lint-sql

lint-python:
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-sql:
	$(BIN)/sqlfluff lint models tests macros

environments: checkers .venv/installed-servers .programs/installed .venv-snowflake/installed .venv-bigquery/installed

# Soda and GX for their example and its test, in an environment of their own as users often have them.
checkers: .venv-checkers/installed

.venv-checkers/installed: PACKAGES = 'soda-duckdb>=4,<5' 'great_expectations>=1.5,<2'
# The emulators need versions of their own of DuckDB and sqlglot.
.venv-snowflake/installed: PACKAGES = 'fakesnow[server]' 'snowflake-connector-python<5'
.venv-bigquery/installed: PACKAGES = 'crucible-emulator[server]==0.1.0a2' 'zetasql==0.1.5'
.venv-checkers/installed .venv-snowflake/installed .venv-bigquery/installed: | .venv/installed
	$(UV) venv --clear --python $(BIN)/python $(@D)
	$(UV) pip install --python $(@D) $(PACKAGES)
	touch $@

# What PyPI does not have. Needs micromamba.
.programs/installed:
	micromamba create --quiet --yes --prefix ./.programs --channel conda-forge libduckdb trino-server
	touch $@

.venv/installed-servers: .venv/installed
	$(UV) pip install --python .venv --constraint constraints.txt --editable '.[bigquery,postgres,snowflake,spark,trino]'
	touch $@

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "dyetest needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
