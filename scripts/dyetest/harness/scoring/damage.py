"""How much a fault's effects matter to a reader, from 0 to 1, and how to say the worst of them."""

from collections.abc import Set
from math import log10

from dyetest.common.errors import ConfigError, unknown
from dyetest.common.text import counted
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import Fault
from dyetest.harness.model.effects import Effect
from dyetest.harness.model.kinds import KINDS
from dyetest.harness.model.records import Trial
from dyetest.harness.model.verdicts import Impact
from dyetest.harness.model.weights import damage_by, headline_first

COSMETIC = 0.1
"""A fault with less damage than this is not worth a ticket."""
MOST_IMPACTS = 40
_MOST_COLUMNS = 3


def impact_of(baseline: Baseline, trial: Trial) -> list[Impact]:
    return [_impact(baseline, effect) for effect in headline_first(baseline, trial.effects)[:MOST_IMPACTS]]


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
            return f"{subject} went from {from_and_to(impact.before, impact.after)}"
        return f"{subject} {'changed' if not impact.change else 'rose' if impact.change > 0 else 'fell'}" + (
            f" by {_percent(impact.change)}" if impact.change else ""
        )
    if impact.measure == "nulls" and not is_hidden:
        return f"The number of NULLs for {place} went from {from_and_to(impact.before, impact.after)}"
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


def _impact(baseline: Baseline, effect: Effect) -> Impact:
    before, after = _plain(effect.before), _plain(effect.after)
    change = None if effect.change is None else float(f"{effect.change:.4g}")
    return Impact(
        model=baseline.project.nodes[effect.model].name,
        column=effect.column,
        measure=effect.measure,
        before=before,
        after=after,
        change=change,
        damage=damage_by(baseline, effect),
    )


def _plain(figure: float | None) -> int | float | None:
    """Without the last digits of a float sum, which depend on the order of the rows."""
    if figure is None:
        return None
    rounded = float(f"{figure:.12g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded


def from_and_to(before: float | None, after: float | None) -> str:
    """With as few decimals as still tell the two apart."""
    if before is None or after is None:
        return f"{before:,} to something that is no number"
    least = 0 if min(abs(before), abs(after)) >= 1000 or (before % 1, after % 1) == (0, 0) else 2
    digits = next((digits for digits in range(least, 9) if round(before, digits) != round(after, digits)), 9)
    return f"{before:,.{digits}f} to {after:,.{digits}f}"


def _percent(change: float) -> str:
    return f"{abs(change):,.0%}" if abs(change) >= 0.1 else f"{100 * abs(change):.2g}%"
