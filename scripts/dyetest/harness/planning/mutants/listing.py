"""Every slip that can be made in one file."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from dyetest.common.sql import Columns
from dyetest.harness.planning.mutants.in_clauses import OF_CLAUSES
from dyetest.harness.planning.mutants.in_jinja import macros, unique_keys
from dyetest.harness.planning.mutants.in_values import OF_VALUES
from dyetest.harness.planning.mutants.slips import Editor, Slip
from dyetest.harness.planning.mutants.template import Reading, Template
from dyetest.harness.planning.mutants.terms import clauses_of, terms_of


def slips_in(
    template: Template, readings: Sequence[Reading], relations: Sequence[Columns], read: Collection[str], dialect: str
) -> dict[str, list[Slip]]:
    """By name. `read` has the words that stand in the compiled SQL more than once, and the model's columns."""
    found = {
        (slip.start, slip.end, slip.text): slip
        for reading in readings
        for slip in _slips(template, reading, relations, read, dialect)
    }
    named: dict[str, list[Slip]] = {}
    numbers: dict[tuple[str, int], int] = {}
    seen: Counter[str] = Counter()
    for slip in sorted(found.values(), key=lambda slip: slip.at):
        if (slip.name, slip.at) not in numbers:
            seen[slip.name] += 1
        number = numbers.setdefault((slip.name, slip.at), seen[slip.name])
        name = slip.name + f"_{number}" * (number > 1)
        named.setdefault(name, []).append(replace(slip, name=name))
    return named


def _slips(
    template: Template, reading: Reading, relations: Sequence[Columns], read: Collection[str], dialect: str
) -> Iterator[Slip]:
    clauses = list(clauses_of(terms_of(reading, template.source, dialect)))
    # Any other filter or step there may be the one that ends the recursion.
    recurs = bool(re.search(r"\bwith\s+recursive\b", reading.sql, re.I))
    yield from unique_keys(Editor(template, clauses[0], relations))
    for clause in clauses:
        is_unread = clause.within[0] == "select" and clause.place.isidentifier() and clause.place not in read
        if not is_unread:
            for slips_of in (*OF_CLAUSES, *OF_VALUES, macros):
                for slip in slips_of(Editor(template, clause, relations)):
                    if not (recurs and slip.operator in ("drop_condition", "negate", "drop_term", "flip_sign")):
                        yield slip
