"""Grades a dbt project's tests by injecting faults into a sandbox. It knows nothing about meters."""
