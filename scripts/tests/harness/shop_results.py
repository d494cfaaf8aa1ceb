"""Results of a small shop, made by hand, for the tests of the report page."""

from dyetest.harness.model.coverage import Coverage, Graded
from dyetest.harness.model.kinds import KINDS
from dyetest.harness.model.results import InputSummary, ModelSummary, Results
from dyetest.harness.model.verdicts import Alarm, BenignResult, Difference, FaultResult, Fired, Impact, Rows, Verdict
from dyetest.harness.scoring.findings import find_gaps, score, summarise_suite

TESTS = {"nightly": ["unique_id"], "quick": [], "strict": ["unique_id", "in_range"]}
COLUMNS = ["id", "status", "amount"]


def fault(name, kind, story, column=None, noticed_by=None, outcome="missed", damage=0.5, **fields):
    def verdict(tests):
        if noticed_by in tests:
            return Verdict(outcome="caught", detector=noticed_by, lag=1, fired=[noticed_by])
        return Verdict(outcome=outcome, detector=next(iter(fields.get("errors", {})), None))

    verdicts = {suite: verdict(tests) for suite, tests in TESTS.items()}
    alarms = {noticed_by: Alarm(status="fail", lag=1, reads=["staged"])} if noticed_by else {}
    reach = {"served": "changed", "furthest": "orders", "changed": ["staged", "orders"]} if damage else {}
    given = {"input": "payments", "rows": 22, "dimension": KINDS[kind].gap.dimension, **reach, **fields}
    return FaultResult(
        **dict(verdicts["nightly"]),
        **given,
        name=name,
        kind=kind,
        story=story,
        column=column,
        suites=verdicts,
        alarms=alarms,
        damage=damage,
    )


def in_cents():
    before = [["1", "paid", "10"], ["2", "paid", "20"], ["3", "paid", "30"]]
    after = [["1", "paid", "1000"], ["2", None, "20"], ["4", "new", "40"]]
    sides = {"before": Rows(columns=COLUMNS, rows=before), "after": Rows(columns=COLUMNS, rows=after)}
    return fault(
        "in_cents",
        "scale",
        "amount was multiplied by 100",
        "amount",
        "in_range",
        damage=1,
        effect="Total amount in orders went from 1,000 to 3,500",
        impact=[Impact(model="orders", column="amount", measure="sum", before=1000, after=3500, change=2.5, damage=1)],
        differences={"orders": Difference(rows_lost=3, rows_added=3, paired=2, **sides)},
    )


def shop_faults():
    """Twelve misses of one column, then eight others."""
    broken = {"errors": {"staged": "Binder Error: no such column"}, "served": "not_built"}
    unbuilt = {"staged": None, "orders": None, "customers": None, "stores": 3}
    return [
        in_cents(),
        *(fault(f"flipped_{n}", "flip_sign", "amount had its sign flipped", "amount", "in_range") for n in range(11)),
        *(fault(f"lost_{n}", "drop_rows", "rows were lost", noticed_by="in_range", input="people") for n in range(5)),
        fault("cased", "respell", "name had its letter case changed", "name", "in_range", damage=0.01, input="people"),
        fault("twice", "duplicate_rows", "rows were duplicated", noticed_by="unique_id"),
        fault("gone", "drop_column", "id was dropped", "id", outcome="crashed", damage=0, row_counts=unbuilt, **broken),
    ]


def shop(faults=None):
    faults = shop_faults() if faults is None else faults
    fired = {suite: Fired(fired=[test for test in tests if test == "in_range"]) for suite, tests in TESTS.items()}
    benign = [BenignResult(name="new_period", input="payments", suites=fired)]
    parents = {"staged": ["payments"], "orders": ["staged"], "customers": ["staged", "people"], "stores": ["people"]}
    whole = Graded(graded=2, total=2)
    return Results(
        project="shop",
        score=score(faults),
        coverage=Coverage(inputs=whole, models=Graded(graded=4, total=5), tests=whole),
        faults=faults,
        benign=benign,
        suites={name: summarise_suite(name, tests, faults, benign) for name, tests in TESTS.items()},
        findings=find_gaps(faults),
        inputs=[
            InputSummary(name=name, rows=99, aliases=[name], file=f"{name}.yml") for name in ("payments", "people")
        ],
        models=[ModelSummary(name=name, rows=9, parents=of, served=name != "staged") for name, of in parents.items()],
    )
