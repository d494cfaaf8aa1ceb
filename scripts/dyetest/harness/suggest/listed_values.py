"""Which suggestions may hold values, given that they are made to be committed."""

from collections.abc import Iterator
from contextlib import suppress

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.disclosure import is_made_of_seeds, project_text
from dyetest.harness.planning.lineage import Lineage
from dyetest.harness.suggest.proposals import Proposal


def may_be_shown(baseline: Baseline, proposal: Proposal) -> bool:
    """The bounds of a range are round figures. A list is of real values, so it must be of codes that the SQL uses."""
    if not proposal.shows_values or baseline.values != "harmless":
        return baseline.values != "none" or not proposal.shows_values
    roots = set(baseline.scope.inputs[proposal.input].ids)
    if proposal.test != "accepted_values" or any(is_made_of_seeds(baseline, node) for node in roots):
        return True
    models = [node for node in baseline.below(roots) if node.is_stored_model and node.id in baseline.contents]
    lineage, column = Lineage(baseline), str(proposal.column)
    names = {column.lower()} | {lineage.copies_in(node, proposal.input).get(column, column).lower() for node in models}
    listed, text = {str(value).casefold() for value in proposal.arguments["values"]}, project_text(baseline.project_dir)
    return any(
        # A macro may have put values from the data into the compiled SQL.
        name in names and value.casefold() in listed and (value.isdigit() or text.is_in_code(value))
        for node in models
        for name, value in _comparisons(baseline.run_of(node.id).sql, baseline.dialect)
    )


def _comparisons(sql: str, dialect: str) -> Iterator[tuple[str, str]]:
    """Each column, in lower case, with a literal that it is compared with."""
    with suppress(SqlglotError, RecursionError):
        for test in sqlglot.parse_one(sql, dialect=dialect).find_all(exp.EQ, exp.NEQ, exp.In, exp.Case):
            sides = [test.this, *([one.this for one in test.args["ifs"]] if isinstance(test, exp.Case) else [])]
            sides += [test.args.get("expression"), *test.expressions]
            literals = [side.name for side in sides if isinstance(side, exp.Literal)]
            for side in filter(None, sides if test.this else []):
                yield from ((column.name.lower(), one) for column in side.find_all(exp.Column) for one in literals)
