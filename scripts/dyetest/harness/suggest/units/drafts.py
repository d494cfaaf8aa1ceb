"""From a model's mutants to a few small tests, each of which several of them fail."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from dyetest.common.column_names import IDENTIFIER
from dyetest.harness.changes.mutants import Mutant
from dyetest.harness.suggest.units.made_up import made_up
from dyetest.harness.suggest.units.ordinary import ordinary_rows, variety, worked_out
from dyetest.harness.suggest.units.shrinking import fullest, nudged, witness_of
from dyetest.harness.suggest.units.stage import Example, Row, Stage

_READABLE_ROWS, _READABLE_RULES, _MOST_EXPECTED = 4, 3, 12


@dataclass(frozen=True)
class Draft:
    mutants: Sequence[Mutant]
    given: Example
    expected: Sequence[Row] = ()
    worked_out: Sequence[str] = ()
    """For a test on ordinary rows, the columns that it checks whatever the mutants change."""


def drafts_for(stage: Stage, mutants: Sequence[Mutant]) -> Iterator[Draft]:
    """The first of the mutants matter most."""
    drafts: list[Draft] = []
    if ordinary := _on_ordinary_rows(stage, mutants):
        yield ordinary
        mutants = [mutant for mutant in mutants if mutant not in ordinary.mutants]
    for mutant in sorted(mutants, key=lambda one: one.operator == "negate"):
        roomy = [one for one in drafts if len({own.line for own in [*one.mutants, mutant]}) <= _READABLE_RULES]
        grown = next(_grown(stage, roomy, mutant, None), None)
        if not grown and (witness := witness_of(stage, mutant)):
            grown = next(_grown(stage, roomy, mutant, witness), (None, Draft([mutant], witness)))
        if grown:
            drafts = [*(one for one in drafts if one is not grown[0]), grown[1]]
    for draft in drafts:
        yield from _finished(stage, _with_a_kept_row(stage, draft))


def _on_ordinary_rows(stage: Stage, mutants: Sequence[Mutant]) -> Draft | None:
    columns = worked_out(stage)
    rows = ordinary_rows(stage, columns) if columns else []
    columns = [name for name in columns if rows and stage.is_steady(rows, [name])]
    if not columns:
        return None
    checked = [name for name in stage.columns if name in {*columns, *_telling_columns(stage, Draft([], rows))}]
    steady = (
        one
        for one in made_up(stage, _without_spare_columns(stage, Draft([], rows), checked))
        if stage.is_steady(one, checked)
    )
    example = max(steady, key=lambda one: variety(stage, stage.selects(one), columns), default=None)
    noticed = [one for one in mutants if example and stage.differs(stage.selects(example), [one], checked)]
    expected = stage.output(example, checked) if example and noticed else []
    return Draft(noticed, example, expected, columns) if example and 0 < len(expected) <= _MOST_EXPECTED else None


def _with_a_kept_row(stage: Stage, draft: Draft) -> Draft:
    """A test that expects no rows would pass on a model that never gives any."""
    if stage.most_filled(stage.selects(draft.given)):
        return draft
    with_a_usual_row = [_together(stage, draft.given, fullest(stage))] if fullest(stage) else []
    for rows in chain(with_a_usual_row, nudged(stage, draft.given, draft.mutants[0])):
        if rows and stage.most_filled(stage.selects(rows)) and stage.differs(stage.selects(rows), draft.mutants):
            return Draft(draft.mutants, rows)
    return draft


def _together(stage: Stage, one: Example, other: Example) -> Example | None:
    """None if that is too much to read, or repeats a key."""
    rows = [[*own, *(row for row in added if row not in own)] for own, added in zip(one, other, strict=True)]
    keys = ([row[name] for row in own] for given, own in zip(stage.givens, rows, strict=True) for name in given.unique)
    is_sound = max(map(len, rows)) <= _READABLE_ROWS and all(len(set(own)) == len(own) for own in keys)
    return rows if is_sound else None


def _grown(
    stage: Stage, drafts: list[Draft], mutant: Mutant, more: Example | None
) -> Iterator[tuple[Draft | None, Draft]]:
    """Each draft that can take the mutant in, and what it then becomes."""
    for draft in drafts:
        rows, mutants = _together(stage, draft.given, more) if more else draft.given, [*draft.mutants, mutant]
        if rows and stage.differs(stage.selects(rows), mutants if more else [mutant]):
            yield draft, Draft(mutants, rows)


def _finished(stage: Stage, draft: Draft) -> Iterator[Draft]:
    """With only the columns that matter, and made-up values. One that can't be is tried in two halves."""
    columns = _telling_columns(stage, draft)
    for example in made_up(stage, _without_spare_columns(stage, draft, columns)) if columns else []:
        if stage.differs(stage.selects(example), draft.mutants, columns) and stage.is_steady(example, columns):
            if len(expected := stage.output(example, columns)) <= _MOST_EXPECTED:
                yield Draft(draft.mutants, example, expected)
            return
    if half := len(draft.mutants) // 2:
        for mutants in (draft.mutants[:half], draft.mutants[half:]):
            yield from _finished(stage, Draft(mutants, draft.given))


def _telling_columns(stage: Stage, draft: Draft) -> list[str]:
    """One that tells the rows apart, and for each mutant one that it changes."""
    steady = stage.is_steady(draft.given, [*stage.columns])
    usable = [name for name in stage.columns if steady or stage.is_steady(draft.given, [name])]
    rows, selects = stage.output(draft.given, usable) if usable else [], stage.selects(draft.given)

    # A hash is no help to a reader.
    hashed = {name for row in rows for name in usable if re.fullmatch(r"[0-9a-f]{32,}", str(row[name]))}

    def standing(name: str) -> tuple[bool, bool, bool]:
        values = {row[name] for row in rows}
        return name not in hashed and None not in values, len(values) == len(rows), bool(IDENTIFIER.search(name))

    chosen = [max(usable, key=standing)] if usable else []
    for mutant in draft.mutants if usable else []:
        line = mutant.before.split("\n")[mutant.line - 1].lower() + mutant.rule.lower()
        nearest = sorted(usable, key=lambda name: (name in hashed, name.lower() not in line, name not in chosen))
        if stage.differs(selects, [mutant], chosen[:1]):
            # It adds or loses rows, and the column that its rule is about shows which.
            named = (name for name in nearest[:1] if name.lower() in line and name not in chosen)
            chosen += [name for name in named if any(row[name] is not None for row in rows)]
        else:
            telling = next((name for name in nearest if stage.differs(selects, [mutant], [chosen[0], name])), None)
            chosen += [telling] if telling and telling not in chosen else []
    return [name for name in stage.columns if name in chosen]


def _without_spare_columns(stage: Stage, draft: Draft, checked: list[str]) -> Example:
    queries = [stage.sql, *(stage.mutated[mutant.name] for mutant in draft.mutants)]
    expected = (stage.digests(stage.selects(draft.given), queries[:1], checked) or [None])[0]
    words = set(re.findall(r"\w+", " ".join([*queries, *checked]).lower()))

    def without(example: Example, spare: set[tuple[int, str]]) -> Example | None:
        fewer = [
            [{name: value for name, value in row.items() if (at, name) not in spare} for row in rows]
            for at, rows in enumerate(example)
        ]
        found = stage.digests(stage.selects(fewer), queries, checked)
        is_as_good = found is not None and found[0] == expected and expected not in found[1:]
        return fewer if is_as_good and stage.is_steady(fewer, checked) else None

    example = draft.given
    places = [(at, name) for at, given in enumerate(stage.givens) if example[at] for name in given.columns]
    # A row without the value that a filter names would be dropped for its NULL, and not by the rule.
    ruled = {word for one in draft.mutants if "'" in one.rule for word in re.findall(r"\w+", one.rule.lower())}
    places = [place for place in places if place[1].lower() not in ruled]
    pending = [[place for place in places if (place[1].lower() in words) == wanted] for wanted in (True, False)]
    while pending:
        some = pending.pop()
        if fewer := some and without(example, set(some)):
            example = fewer
        elif len(some) > 1:
            pending += [some[: len(some) // 2], some[len(some) // 2 :]]
    return example
