"""How much a fault's effects matter to a reader, from 0 to 1, and how to say the worst of them."""

from collections.abc import Set
from math import log10

from dyetest.common.errors import ConfigError, unknown
from dyetest.common.text import counted
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import Fault
from dyetest.harness.model.effects import Effect, Role
from dyetest.harness.model.kinds import KINDS
from dyetest.harness.model.records import Trial
from dyetest.harness.model.results import Impact

COSMETIC = 0.1
"""A fault with less damage than this is not worth a ticket."""
_HALF_AT = 0.02
"""The error in a month's figure that does half the damage that its column can."""
_WEIGHTS: dict[Role, float] = {
    "measure": 1,
    "rows": 0.95,
    "number": 0.8,
    "packed": 0.8,
    "date": 0.6,
    "category": 0.5,
    "reference": 0.4,
    "time": 0.3,
    "key": 0.1,
    "label": 0.05,
    "surrogate": 0,
}
_LEAST_WEIGHT_OF_NULLS = 0.2
MOST_IMPACTS = 40
_WORTH_A_HEADLINE = 0.7
_KNOWN_FIGURES = {"sum": 1, "rows": 0.25, "mean": 0.1}
"""How well a reader knows each. The average of a running total, for one, is in no report."""
_ABOUT_AS_MUCH, _MOST_CHANGE = 2, 20
_MOST_COLUMNS = 3


def impact_of(baseline: Baseline, trial: Trial) -> list[Impact]:
    """Worst first, but for the headline: of the figures that a reader knows, the one that moved most for its weight."""
    impact = sorted(((_impact(baseline, effect), effect) for effect in trial.effects), key=lambda pair: -pair[0].damage)
    known = [
        (one, effect)
        for one, effect in impact
        if effect.measure in _KNOWN_FIGURES and one.damage >= _WORTH_A_HEADLINE * impact[0][0].damage > 0
    ]

    def appeal(pair: tuple[Impact, Effect]) -> float:
        effect = pair[1]
        moved = 1 if effect.change is None else abs(effect.change)
        return _weight(baseline, effect) * _KNOWN_FIGURES[effect.measure] * min(moved, _MOST_CHANGE)

    # Of figures that moved about as much, the largest total is the best known.
    alike = [pair for pair in known if appeal(pair) >= max(map(appeal, known)) / _ABOUT_AS_MUCH]
    headline = max(
        alike, key=lambda pair: (pair[1].measure == "sum", pair[1].role == "measure", pair[1].rank), default=None
    )
    return [one for one, _ in sorted(impact, key=lambda pair: pair != headline)][:MOST_IMPACTS]


def damage_of(impact: list[Impact], trial: Trial, served: Set[str], is_unseen: bool) -> float | None:
    worst = max((one.damage for one in impact), default=0)
    is_unknown = is_unseen or trial.ended or trial.unmeasured or (served & trial.unsure and not impact)
    return None if is_unknown and worst < 0.5 else worst


def likelihood_of(baseline: Baseline, fault: Fault) -> float:
    """A large table is loaded every day, and a short list is seldom touched."""
    sizes = {name: baseline.rows_of(name) for name in baseline.scope.inputs}
    size = log10(10 + sizes[baseline.scope.aliases[fault.input]]) / log10(10 + max(sizes.values()))
    return round(KINDS[fault.kind].frequency * (2 + size) / 3, 3)


def effect_of(trial: Trial, impact: list[Impact]) -> str:
    """The worst of it as a sentence, without the full stop."""
    return "".join(effect_in_words(worst) + " in the sample" * trial.is_sampled for worst in impact[:1])


def effect_in_words(impact: Impact) -> str:
    place, is_hidden = f"{impact.column} in {impact.model}", impact.before is None
    if impact.measure == "rows" and impact.after is None and impact.change == -1 and not is_hidden:
        return f"{impact.model} could not be read"
    subjects = {
        "sum": f"{'The sum of' if place.lower().startswith('total') else 'Total'} {place}",
        "mean": f"The average {place}",
        "rows": f"The number of rows in {impact.model}",
    }
    if subject := subjects.get(impact.measure):
        if not is_hidden:
            return f"{subject} went from {_figures(impact.before, impact.after)}"
        return f"{subject} {'changed' if not impact.change else 'rose' if impact.change > 0 else 'fell'}" + (
            f" by {_percent(impact.change)}" if impact.change else ""
        )
    if impact.measure == "nulls" and not is_hidden:
        return f"The number of NULLs for {place} went from {_figures(impact.before, impact.after)}"
    rows = f"{_percent(impact.change or 0)} of the rows" if is_hidden else counted(int(impact.after or 0), "row")
    if impact.measure == "nulls":
        return f"{place} {'became' if (impact.change or 0) > 0 else 'stopped being'} NULL in {rows}"
    # Of a key with several columns, it is not known which of them changed.
    if (impact.column or "").count(", ") >= _MOST_COLUMNS:
        return f"{impact.model} has other values in {rows}"
    return f"{'One of ' * (', ' in (impact.column or ''))}{place} changed in {rows}"


def check_importance(baseline: Baseline) -> None:
    models = baseline.project.in_order(baseline.scope.served & baseline.contents.keys())
    known = {model.name for model in models} | {
        f"{model.name}.{column}" for model in models for column in baseline.contents[model.id].columns
    }
    # A model that this run does not build may still be served in a full one.
    unbuilt = set(baseline.project.names(baseline.scope.served - baseline.contents.keys()))
    for name in baseline.importance:
        if name not in {one.lower() for one in known} and not {name, name.rpartition(".")[0]} & {
            one.lower() for one in unbuilt
        }:
            raise ConfigError("`importance`: " + unknown("served model or column", name, known))


def _weight(baseline: Baseline, effect: Effect) -> float:
    model, weight = baseline.project.nodes[effect.model].name.lower(), _WEIGHTS[effect.role]
    if effect.measure == "nulls" and effect.role != "surrogate":
        weight = max(weight, _LEAST_WEIGHT_OF_NULLS)
    return baseline.importance.get(f"{model}.{effect.column}".lower(), weight) * baseline.importance.get(model, 1)


def _impact(baseline: Baseline, effect: Effect) -> Impact:
    model, weight = baseline.project.nodes[effect.model].name, _weight(baseline, effect)
    before, after = _plain(effect.before), _plain(effect.after)
    damage = min(weight * effect.error / (effect.error + _HALF_AT), 1)
    change = None if effect.change is None else float(f"{effect.change:.4g}")
    return Impact(
        model=model,
        column=effect.column,
        measure=effect.measure,
        before=before,
        after=after,
        change=change,
        damage=round(damage, 4),
    )


def _plain(figure: float | None) -> int | float | None:
    """Without the last digits of a float sum, which depend on the order of the rows."""
    if figure is None:
        return None
    rounded = float(f"{figure:.12g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded


def _figures(before: float | None, after: float | None) -> str:
    """With as few decimals as still tell the two apart."""
    if before is None or after is None:
        return f"{before:,} to something that is no number"
    least = 0 if min(abs(before), abs(after)) >= 1000 or (before % 1, after % 1) == (0, 0) else 2
    digits = next((digits for digits in range(least, 9) if round(before, digits) != round(after, digits)), 9)
    return f"{before:,.{digits}f} to {after:,.{digits}f}"


def _percent(change: float) -> str:
    return f"{abs(change):,.0%}" if abs(change) >= 0.1 else f"{100 * abs(change):.2g}%"
