"""The ledger's whole story, through public commands, on whichever engine the warehouse runs."""

import json

from builds import JULY, SAMPLE, failed
from support import command

# The longest path leads through the models that link counters and hold reads.
BELOW_THE_SOURCE = {
    "stg_readings_screened": 1,
    "int_readings_deduped": 4,
    "fct_consumption": 13,
    "fct_region_summary": 14,
    "rpt_region_mean": 15,
    "rpt_region_month": 15,
}
AWKWARD = """it's "fine"; {{ 1 / 0 }} {% if %} -- \\ ${x} 100% ü"""


def operation(warehouse, name, **arguments):
    place = ["--target", warehouse.target, "--vars", json.dumps(warehouse.vars)]
    return command("dbt", "run-operation", name, "--args", json.dumps(arguments), *place, cwd=warehouse.folder)


def marks(status):
    return {mark["dataset"]: mark["hops"] for mark in status["marks"] if mark["check_name"] == "no_tariff_as_type"}


def states(status, dataset):
    return {one["partition_key"]: one for one in status["states"] if one["dataset"] == dataset}


def tell_the_story(warehouse):
    def with_types(month, first):
        return f"select * replace (if(subscriber = 'A001', '{first}', type) as type) from {SAMPLE} where {month}"

    # No halting check looks at the type of a subscriber.
    build = warehouse.build_halting
    warehouse.deliver("spring.csv", f"from {SAMPLE} where period < '2026-07'")
    assert build() == {}
    warehouse.deliver("july.csv", with_types(JULY, "T2"))
    assert build() == {}
    warehouse.deliver("august.csv", f"from {SAMPLE} where period = '2026-08'")
    assert build() == {}
    assert warehouse.ledger("corruption_window") == []

    warehouse.add_check("satisfies: {name: no_tariff_as_type, arguments: {condition: type not like 'T%'}}")
    rechecked = warehouse.json("recheck", "no_tariff_as_type")
    assert [(one["version"], one["deliveries"], one["outcome"]) for one in rechecked] == [
        (3, [1, 2, 3], "fail"),
        (2, [1, 2], "fail"),
        (1, [1], "pass"),
    ]
    its_verdicts = "assertion_id like '%/no_tariff_as_type'"
    assert warehouse.ledger("verdict", "retroactive", its_verdicts) == [(True,)] * 3
    status = warehouse.json("status")
    assert [(one["first_failing_version"], one["owner"]) for one in status["open_windows"]] == [(2, "pipeline")]
    assert marks(status) == BELOW_THE_SOURCE
    source = states(status, "meter_readings")
    assert [(source[key]["state"], source[key]["last_good_version"]) for key in ("2026-06", "2026-07", "(all)")] == [
        ("good", 3),
        ("broken", 1),
        ("broken", 1),
    ]

    served = states(status, "rpt_region_mean")["(all)"]
    assert (served["state"], served["last_good_version"]) == ("suspect", 1)

    warehouse.deliver("july_again.csv", f"from {SAMPLE} where {JULY}")
    assert build() == {}
    window = "first_failing_version_id, first_passing_version_id"
    assert warehouse.ledger("corruption_window", window) == [tuple(f"model.dyetest.meter_readings@{n}" for n in (2, 4))]
    assert warehouse.ledger("ledger_marks", "count(*)") == [(6,)]
    warehouse.dbt.call("clear_mark", dataset="rpt_region_mean", reason=AWKWARD, by="the test")
    assert warehouse.ledger("suspect_mark", "cleared_because", "cleared_at is not null") == [(AWKWARD,)]

    served = warehouse.table("rpt_region_mean")
    warehouse.deliver("september.csv", with_types("period = '2026-09'", "T3"))
    assert failed(build()) == ["no_tariff_as_type"]
    assert warehouse.table("rpt_region_mean") == served
    promoted = ("dataset_version", "is_promoted", "version_id = 'model.dyetest.meter_readings@5'")
    assert warehouse.ledger(*promoted) == [(False,)]
    assert warehouse.ledger("ledger_marks", "count(*)") == [(5,)], "a halt marks nothing, and no build clears a mark"

    granted = operation(warehouse, "dyetest.grant_override", check="no_tariff_as_type", reason=AWKWARD, by="the test")
    assert granted.returncode == 0, granted.stdout
    assert warehouse.ledger("ledger_overrides", "version, justification") == [(5, AWKWARD)]
    assert warehouse.ledger("ledger_debt", "kind, subject") == [("override", "no_tariff_as_type on version 5")]
    verdicts = warehouse.ledger("verdict", where=its_verdicts)
    assert build() == {"no_tariff_as_type": "warn"}
    assert warehouse.table("rpt_region_mean") != served
    assert (warehouse.ledger(*promoted), warehouse.ledger("verdict", where=its_verdicts)) == ([(True,)], verdicts)
    assert warehouse.ledger("ledger_marks", "count(*)") == [(11,)]

    # The same override, with a third of a millisecond to run.
    warehouse.dbt.call("grant_override", check="no_tariff_as_type", reason="enough", by="the test", hours=1e-7)
    assert failed(build()) == ["no_tariff_as_type"]
    assert warehouse.ledger("ledger_overrides") == []

    # An override is for one version. The next delivery makes another.
    warehouse.dbt.call("grant_override", check="no_tariff_as_type", reason="once more", by="the test")
    warehouse.deliver("october.csv", f"from {SAMPLE} where period = '2026-10'")
    assert failed(build()) == ["no_tariff_as_type"]
