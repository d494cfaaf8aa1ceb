"""How much each effect matters to a reader, and which of them leads."""

from collections import Counter
from collections.abc import Sequence

from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.effects import Effect, Role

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
_WORTH_A_HEADLINE = 0.7
_KNOWN_FIGURES = {"sum": 1, "rows": 0.25, "mean": 0.1}
"""How well a reader knows each. The average of a running total, for one, is in no report."""
_ABOUT_AS_MUCH, _MOST_CHANGE = 2, 20


def headline_first(baseline: Baseline, effects: Sequence[Effect]) -> list[Effect]:
    """Of the figures that a reader knows, the one that moved most for its weight. Then the worst."""
    ranked = sorted(effects, key=lambda effect: -damage_by(baseline, effect))
    least = _WORTH_A_HEADLINE * damage_by(baseline, ranked[0]) if ranked else 0
    known = [one for one in ranked if one.measure in _KNOWN_FIGURES and damage_by(baseline, one) >= least > 0]

    def appeal(effect: Effect) -> float:
        moved = 1 if effect.change is None else abs(effect.change)
        return _weight(baseline, effect) * _KNOWN_FIGURES[effect.measure] * min(moved, _MOST_CHANGE)

    # Of figures that moved about as much, the best known is a total that many models have, and then the largest.
    models = Counter(one.column for one in effects if one.measure == "sum")
    enough = max(map(appeal, known), default=0) / _ABOUT_AS_MUCH
    alike = [effect for effect in known if appeal(effect) >= enough]
    headline = max(
        alike, key=lambda one: (one.measure == "sum", one.role == "measure", models[one.column], one.rank), default=None
    )
    return sorted(ranked, key=lambda effect: effect is not headline)


def damage_by(baseline: Baseline, effect: Effect) -> float:
    return round(min(_weight(baseline, effect) * effect.error / (effect.error + _HALF_AT), 1), 4)


def _weight(baseline: Baseline, effect: Effect) -> float:
    model, weight = baseline.project.nodes[effect.model].name.lower(), _WEIGHTS[effect.role]
    if effect.measure == "nulls" and effect.role != "surrogate":
        weight = max(weight, _LEAST_WEIGHT_OF_NULLS)
    return baseline.importance.get(f"{model}.{effect.column}".lower(), weight) * baseline.importance.get(model, 1)
