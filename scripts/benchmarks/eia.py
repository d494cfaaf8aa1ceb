"""Scores `dyetest.anomalies` on daily electricity demand with its real reporting errors.

Usage: python scripts/benchmarks/eia.py FILE [SENSITIVITY]
FILE has the columns authority, day, demand_mwh and label (clean, wrong or unscored). The method never reads the label.
The constants were chosen on these series: anomaly_tuning.py gives the figures with each left out.
"""

import csv
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import dyetest

WARM_UP_DAYS = 28
Tally = Counter[tuple[str, bool]]
"""Days by their label, and by whether they were flagged."""


def tally(file: Path, sensitivity: float = 1) -> dict[str, Tally]:
    found = dyetest.anomalies(file, period="day", metric="sum(demand_mwh)", by="authority", sensitivity=sensitivity)
    flagged = {(anomaly.group, anomaly.period) for anomaly in found}
    days = defaultdict(list)
    with file.open(encoding="utf-8") as text:
        for row in csv.DictReader(text):
            days[row["authority"]].append((row["day"], row["label"]))
    return {
        authority: Counter((label, (authority, day) in flagged) for day, label in sorted(labels)[WARM_UP_DAYS:])
        for authority, labels in sorted(days.items())
    }


def flagged_share(tallies: Iterable[Tally], label: str) -> float:
    total: Tally = sum(tallies, Counter())
    return total[label, True] / max(total[label, True] + total[label, False], 1)


def main(file: Path, sensitivity: float) -> None:
    tallies = tally(file, sensitivity)
    parts = {name: [name] for name in tallies} | {"all": list(tallies)}
    print(f"{'':12} {'wrong days':>10} {'flagged':>8} {'clean flagged':>14}")
    for part, members in parts.items():
        chosen = [tallies[name] for name in members]
        wrong = sum(days["wrong", True] + days["wrong", False] for days in chosen)
        print(f"{part:12} {wrong:10} {flagged_share(chosen, 'wrong'):8.1%} {flagged_share(chosen, 'clean'):14.3%}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else 1)
