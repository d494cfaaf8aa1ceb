"""How much a fault's effects matter to a reader, from 0 to 1, and how to say the worst of them."""

from collections.abc import Set
from math import log10

from dyetest.common.column_names import RATE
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


def impact_of(baseline: Baseline, trial: Trial) -> list[Impact]:
    """Worst first. Of figures that are about as wrong, the largest total leads, as a reader knows it best."""
    impact = sorted(((_impact(baseline, effect), effect) for effect in trial.effects), key=lambda pair: -pair[0].damage)
    totals = [
        pair
        for pair in impact
        if pair[0].measure == "sum" and pair[0].damage >= _WORTH_A_HEADLINE * impact[0][0].damage
    ]
    if totals and (counts := [pair for pair in impact if pair[0].measure == "rows"]):
        totals = [pair for pair in totals if not RATE.search(pair[0].column or "")] or counts[:1]
    headline = max(totals, key=lambda pair: (pair[1].role == "measure", pair[1].rank), default=None)
    return [one for one, _ in sorted(impact, key=lambda pair: pair is not headline)][:MOST_IMPACTS]


def damage_of(impact: list[Impact], trial: Trial, served: Set[str], is_unseen: bool) -> float | None:
    worst = max((one.damage for one in impact), default=0)
    is_unknown = is_unseen or trial.ended or trial.unmeasured or (served & trial.unsure and not impact)
    return None if is_unknown and worst < 0.5 else worst


def likelihood_of(baseline: Baseline, fault: Fault) -> float:
    """A large table is loaded every day, and a short list is seldom touched."""
    sizes = {name: baseline.rows_of(name) for name in baseline.scope.inputs}
    size = log10(10 + sizes[baseline.scope.aliases[fault.input]]) / log10(10 + max(sizes.values()))
    return round(KINDS[fault.kind].frequency * (2 + size) / 3, 3)


def effect_of(baseline: Baseline, trial: Trial, impact: list[Impact]) -> str:
    """The worst of it as a sentence, without the full stop."""
    for worst in impact[:1]:
        model = next(one.model for one in trial.effects if baseline.project.nodes[one.model].name == worst.model)
        rows = trial.row_counts.get(model)
        before = next((one.before for one in trial.effects if (one.model, one.measure) == (model, "rows")), rows)
        return effect_in_words(worst, before, rows) + " in the sample" * trial.is_sampled
    return ""


def effect_in_words(impact: Impact, rows_before: float | None, rows_after: int | None) -> str:
    place, is_hidden = f"{impact.column} in {impact.model}", impact.before is None
    if impact.measure == "rows" and impact.after is None and impact.change == -1 and not is_hidden:
        return f"{impact.model} could not be read"
    if (
        impact.measure == "sum"
        and RATE.search(place.split()[0])
        and impact.before
        and impact.after
        and rows_before
        and rows_after
    ):
        return f"The average {place} went from {_figures(impact.before / rows_before, impact.after / rows_after)}"
    if impact.measure in ("rows", "sum"):
        subject = f"Total {place}" if impact.measure == "sum" else f"The number of rows in {impact.model}"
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


def _impact(baseline: Baseline, effect: Effect) -> Impact:
    model = baseline.project.nodes[effect.model].name
    weight = _WEIGHTS[effect.role]
    if effect.measure == "nulls" and effect.role != "surrogate":
        weight = max(weight, _LEAST_WEIGHT_OF_NULLS)
    weight = baseline.importance.get(f"{model}.{effect.column}".lower(), weight) * baseline.importance.get(
        model.lower(), 1
    )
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
