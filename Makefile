PYTHON ?= python3
BIN := .venv/bin
export DO_NOT_TRACK := 1

.PHONY: demo test test-slow test-servers test-versions test-long lint checkers

demo: .venv/installed
	$(BIN)/dbt build --quiet --exclude-resource-type test unit_test
	$(BIN)/dyetest run

test: lint
	$(BIN)/pytest -n auto --dist loadfile -m 'not slow and not long'

test-slow: .venv/installed
	$(BIN)/pytest -n auto --dist loadfile -m 'slow and not long'

# On throw-away servers and emulators. Needs PostgreSQL's server programs and Java.
test-servers: .venv/installed-servers .programs/installed .venv-snowflake/installed .venv-bigquery/installed
	$(BIN)/pytest -n 2 --dist loadfile -m 'not long' scripts/tests/servers scripts/tests/dbt_api

# More seeds, years and pages than CI has time for. Run it before a release.
test-long: .venv/installed-servers
	$(BIN)/pytest -n auto -m long
	$(BIN)/pytest -n 2 --dist loadfile -m long scripts/tests/servers

# Beside dbt 1.10 with DuckDB 1.4, dbt 1.12 and dbt 2.
test-versions: .venv/installed .programs/installed
	$(BIN)/pytest scripts/tests/versions

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/sqlfluff lint models tests macros

# Soda and GX for their example and its test, in an environment of their own as users often have them.
checkers: .venv-checkers/installed

.venv-checkers/installed:
	$(PYTHON) -m venv .venv-checkers
	.venv-checkers/bin/pip install --quiet 'soda-duckdb>=4,<5' 'great_expectations>=1.5,<2'
	touch $@

# The emulators need versions of their own of DuckDB and sqlglot.
.venv-snowflake/installed: EMULATOR = 'fakesnow[server]' 'snowflake-connector-python<5'
.venv-bigquery/installed: EMULATOR = 'crucible-emulator[server]==0.1.0a2' 'zetasql==0.1.5'
.venv-snowflake/installed .venv-bigquery/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet $(EMULATOR)
	touch $@

# What PyPI does not have. Needs micromamba.
.programs/installed:
	micromamba create --quiet --yes --prefix ./.programs --channel conda-forge libduckdb trino-server
	touch $@

.venv/installed-servers: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bigquery,postgres,snowflake,spark,trino]'
	touch $@

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "dyetest needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
