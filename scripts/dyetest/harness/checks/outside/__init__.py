"""Checks outside dbt: any command that reads the sandbox database and prints its verdicts."""
