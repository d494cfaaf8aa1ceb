"""Unit tests that fail on missed mutants: from real rows, to a few, to made-up ones, to YAML that dbt proves."""
