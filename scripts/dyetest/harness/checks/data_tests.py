"""dbt's data tests: a SELECT of failing rows, and a rule that makes a verdict of them."""

from decimal import Decimal

from dyetest.dbt.graph import Rule
from dyetest.harness.checks.check import Bench, Check
from dyetest.harness.model.records import Declined, NodeRun


class DataTest(Check):
    def evaluate(self, bench: Bench) -> NodeRun:
        node, rule, compiled = self.node, self.node.rule, bench.compiled(self.node)
        assert rule
        if compiled.status == "error":
            return compiled
        rows = reported_rows(rule, compiled.sql)
        if node.relation:
            rows = f"select * from {bench.stored(node, 'table' if rule.stores_failures else 'view', rows)}"
        elif rule.stores_failures:
            # Storing computes every column, where counting would not.
            rows = f"select * from {bench.db.stored(rows)}"
        match bench.db.fetch(verdict_query(rule, rows)):
            # On PostgreSQL a sum of integers is a numeric, which dbt too takes for a whole number.
            case [(int() | Decimal() as number, bool(warns), bool(fails))] if _is_whole(number):
                if (fails and rule.severity == "error") or (warns and bench.baseline.project.warnings_are_errors):
                    return NodeRun("fail", int(number), sql=compiled.sql)
                return NodeRun("warn", int(number), sql=compiled.sql) if warns else NodeRun()
        raise Declined(f"the fail_calc of {node.name} is not one whole number")


def reported_rows(rule: Rule, sql: str) -> str:
    return f"{sql}\n" + (f"limit {rule.limit}\n" if rule.limit is not None else "")


def verdict_query(rule: Rule, rows: str) -> str:
    calc = rule.fail_calc
    return f"select {calc}, {calc} {rule.warn_if}, {calc} {rule.error_if} from (\n{rows}) dbt_internal_test"


def _is_whole(number: int | Decimal) -> bool:
    return not isinstance(number, bool) and Decimal(number).is_finite() and number == int(number)
