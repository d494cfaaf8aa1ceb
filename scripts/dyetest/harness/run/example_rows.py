"""A trial's rows and totals as reports show them by default: what changed, and nothing that says whose it is."""

from dyetest.common.column_names import IDENTIFIER, LABEL, PERSONAL
from dyetest.common.values import LONG_NUMBER, ValueFilter, is_date, is_long_number, is_number
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.change import Footprint
from dyetest.harness.model.disclosure import is_made_of_seeds, project_text
from dyetest.harness.model.effects import Effect, Shape
from dyetest.harness.model.records import Trial
from dyetest.harness.model.verdicts import Difference, Rows

_MOST_KEYS = _MOST_AMOUNTS = 3
_LONGEST_CODE = 4
"""In digits, of a status or a year."""
_KEYS_IN_DBTS_TESTS = ("unique_field", "from_field")


def keep_harmless(values: ValueFilter, baseline: Baseline, footprint: Footprint, trial: Trial) -> None:
    shown = _Shown(values, baseline, footprint)
    trial.effects = [
        effect if shown.is_total(effect, trial.shapes.get(effect.model)) else effect.without_totals()
        for effect in trial.effects
    ]
    for node, difference in trial.differences.items():
        if not is_made_of_seeds(baseline, node):
            shape = trial.shapes[node]
            columns = _telling_columns(difference, shape, footprint)
            difference.before = shown.rows(difference.before, columns, shape)
            difference.after = shown.rows(difference.after, columns, shape, is_faulty=True)
    for test, rows in trial.failing_rows.items():
        if not is_made_of_seeds(baseline, test):
            trial.failing_rows[test] = shown.failing_rows(rows, test, trial)


def _telling_columns(difference: Difference, shape: Shape, footprint: Footprint) -> list[str]:
    """Those that tell the rows apart, and those that changed. Of whole rows that came or went, when and how much."""
    before, after, paired = difference.before, difference.after, difference.paired
    wanted = {*shape.key[:_MOST_KEYS], *difference.retyped, *footprint.columns}
    # A few of many rows are not the same rows on both sides, and differ in everything.
    is_comparable = not shape.is_unique or difference.rows_lost == difference.rows_added == len(before.rows)
    for at, name in enumerate(before.columns):
        old, new = ([row[at] for row in side.rows] for side in (before, after))
        if old[:paired] != new[:paired] or (
            is_comparable and old[paired:] and new[paired:] and {*old[paired:]} != {*new[paired:]}
        ):
            wanted.add(name)
    if len(before.rows) > paired or len(after.rows) > paired:
        amounts = sorted(shape.amounts, key=lambda name: (shape.roles[name] != "measure", name))
        wanted |= {*amounts[:_MOST_AMOUNTS], *filter(None, [shape.time])}
    return [name for name in before.columns if name in wanted] or before.columns[:1]


class _Shown:
    def __init__(self, values: ValueFilter, baseline: Baseline, footprint: Footprint) -> None:
        self._values, self._baseline, self._own = values, baseline, footprint.values
        self._mixes_columns = footprint.mixes_columns
        """Then an amount may hold another column's long number."""

    def is_total(self, effect: Effect, shape: Shape | None) -> bool:
        """With one row lost, the difference of two totals is that row's value."""
        if effect.measure not in ("sum", "mean"):
            return True
        is_mixed = self._mixes_columns and abs((effect.after or 0) - (effect.before or 0)) >= LONG_NUMBER
        is_amount = shape is not None and effect.column in shape.amounts and not is_mixed
        return is_amount or is_made_of_seeds(self._baseline, effect.model)

    def rows(self, sample: Rows, columns: list[str], shape: Shape | None, is_faulty: bool = False) -> Rows:
        places = {name: sample.columns.index(name) for name in columns}
        rows = [[self._cell(name, row[at], shape, is_faulty) for name, at in places.items()] for row in sample.rows]
        return Rows(columns=columns, rows=rows)

    def failing_rows(self, sample: Rows, test: str, trial: Trial) -> Rows:
        """A test may return whole rows. Of its models' columns, only those stay that their own sample shows."""
        parents = self._baseline.project.nodes[test].parents
        theirs = {
            name for node in parents & self._baseline.contents.keys() for name in self._baseline.contents[node].columns
        }
        told = {name for node in parents & trial.differences.keys() for name in trial.differences[node].before.columns}
        columns = [name for name in sample.columns if name in told or name not in theirs] or sample.columns[:1]
        shape = next((trial.shapes[node] for node in sorted(parents) if node in trial.shapes), None)
        return self.rows(sample, columns, shape, is_faulty=True)

    def _cell(self, column: str, value: str | None, shape: Shape | None, is_faulty: bool) -> str | None:
        if value is None or value in ("true", "false") or value in self._own:
            return value
        role = shape.roles.get(column) if shape else None
        is_key = role in ("key", "reference", "surrogate") or bool(shape and column in shape.key)
        if role == "category" and value.isdigit() and len(value) <= _LONGEST_CODE and not PERSONAL.search(column):
            return value
        if is_key or column in _KEYS_IN_DBTS_TESTS or IDENTIFIER.search(column) or LABEL.search(column):
            # A seed may list people, so being in one does not make a name harmless beside a source's figures.
            is_in_code = role == "category" and project_text(self._baseline.project_dir).is_in_code(value)
            return value if is_in_code or is_date(column, value) else self._values.stand_in(value)
        if shape and role in ("measure", "number"):
            is_foreign = is_faulty and self._mixes_columns and is_long_number(value)
            is_amount = column in shape.amounts and is_number(value) and not is_foreign
            return value if is_amount else self._values.stand_in(value)
        return self._values.value(column, value)
