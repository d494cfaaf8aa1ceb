"""Counting the records that keep a dataset's rules: its dbt tests, or conditions that the user wrote."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from dyetest.common.errors import ConfigError
from dyetest.common.sql import find_column
from dyetest.datasets.dataset import CompiledTest, Dataset
from dyetest.datasets.results import RecordRule, TableRule, Validation

# Tests that report the offending values and not the records: the result column that holds them.
_VALUE_COLUMNS = {"unique": "unique_field", "accepted_values": "value_field", "relationships": "from_field"}
_KEY_ARGUMENTS = {"unique_key": "columns", "unique_combination_of_columns": "combination_of_columns"}
_JINJA = re.compile(r"{[{%]")


@dataclass(frozen=True)
class _Condition:
    """What holds for each record that keeps a rule."""

    name: str
    sql: str


def check_rules(data: Dataset, conditions: Mapping[str, str]) -> Validation:
    rules = [_own_rule(data, *rule) for rule in conditions.items()] or [
        _test_rule(data, test) for test in data.compile_tests()
    ]
    if not rules:
        raise ConfigError(f"{data.name} has no dbt tests. Give a rule, such as --rule 'positive: amount > 0'.")
    by_record = [rule for rule in rules if isinstance(rule, _Condition)]
    by_table = [rule for rule in rules if isinstance(rule, TableRule)]
    total, failing, *breaches = _count(data, [rule.sql for rule in by_record], "apply the rules")
    score = (total - failing) / total if total else 0.0
    if by_table:
        score *= sum(rule.passed for rule in by_table) / len(by_table)
    return Validation(
        dataset=data.name,
        total_records=total,
        passing_records=total - failing if by_record else None,
        failing_records=failing if by_record else None,
        quality_score=score,
        rules=[
            RecordRule(
                name=rule.name,
                pass_count=total - broken,
                fail_count=broken,
                pass_rate=(total - broken) / total if total else None,
            )
            for rule, broken in zip(by_record, breaches, strict=True)
        ],
        table_rules=by_table,
    )


def _count(data: Dataset, conditions: list[str], doing: str) -> tuple[int, ...]:
    return data.query(data.macros.count_breaches(data.relation, conditions), doing)[0]


def _own_rule(data: Dataset, name: str, condition: str) -> _Condition | TableRule:
    doing = f"apply the rule '{name}'"
    condition = data.evaluable(condition, doing)
    alone = f"select ({condition}\n) from {data.relation}"
    if data.macros.type_kind((found := data.describe(alone, doing)[0][1]).lower()) != "boolean":
        raise ConfigError(f"The rule '{name}' gives {found}, not true or false. Write a condition, such as amount > 0.")
    # Only an aggregate gives a row where there are none.
    if data.query(f"{alone} where false", doing):
        return TableRule(name=name, passed=bool(data.query(alone, doing)[0][0]))
    return _Condition(name, condition + "\n")


def _test_rule(data: Dataset, test: CompiledTest) -> _Condition | TableRule:
    rule, doing, result = test.rule, f"run the test {test.name}", f"(\n{test.sql}\n) as result"
    # Arguments come as they were written, and only dbt can render those that hold Jinja.
    arguments = {name: value for name, value in rule.arguments.items() if not _JINJA.search(str(value))}
    if rule.generic == "expression_is_true" and rule.arguments.keys() - {"model"} <= arguments.keys():
        # Its result is a column of ones. Unlike our own rules, it lets NULL pass.
        broken = f"not ({arguments.get('column_name', '')} {arguments['expression']})"
        return _Condition(test.name, f"not coalesce(({rule.where or 'true'}) and {broken}, false)")
    reported = [name for name, _ in data.describe(f"select * from {result}", doing)]
    red = f"failures {rule.warn_if}" + (f" or failures {rule.error_if}" if rule.severity == "error" else "")
    counted = f"(select {rule.fail_calc} as failures from {result}) as counted"
    failed = data.query(f"select {red} from {counted}", doing)[0][0]
    if keys := _record_keys(data, rule.generic or "", arguments, reported):
        condition = data.macros.not_reported(result, keys, rule.where)
        # A test may report rows that are missing, which no record can be blamed for.
        if not failed or _count(data, [condition], doing)[1]:
            return _Condition(test.name, condition)
    return TableRule(name=test.name, passed=not failed)


def _record_keys(data: Dataset, generic: str, arguments: dict[str, Any], reported: list[str]) -> dict[str, str]:
    """How the rows of a test's result name records, as {its column: ours}. Empty if they don't."""
    column = arguments.get("column_name")
    column = column and (data.find(column) or column)
    if column and _VALUE_COLUMNS.get(generic) in [name.lower() for name in reported]:
        return {_VALUE_COLUMNS[generic]: column}
    if column and generic == "not_null" and len(reported) == 1:
        return {data.quote(reported[0]): column}
    if key := arguments.get(_KEY_ARGUMENTS.get(generic, "")):
        pairs = zip(reported, data.macros.as_list(key), strict=False)
        return {data.quote(theirs): data.find(ours) or ours for theirs, ours in pairs}
    if generic in _KEY_ARGUMENTS:
        names = [name for name in reported if (generic, name.lower()) != ("unique_key", "occurrences")]
        is_plain = all(find_column(data.columns, name) for name in names)
        return {data.quote(name): data.quote(name) for name in names} if is_plain else {}
    has_whole_records = all(find_column(dict.fromkeys(reported, ""), name) for name in data.columns)
    return {data.quote(name): data.quote(name) for name in data.columns} if has_whole_records else {}
