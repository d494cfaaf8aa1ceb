"""A bad month is taken to a published one with the commands that `status` prints. It runs on each database."""

import json
import shlex
from datetime import UTC, datetime

from support import TESTS

CASES = TESTS / "meter" / "cases"
HEADER = "subscriber,period,region,index,unit"
CORRECTED = f"{HEADER}\nE0,2026-11,east,1550,m3\nE1,2026-11,east,1657,m3\nE2,2026-11,east,1764,m3\n"
DECEMBER = {"N0": 1133, "N1": 1240, "N2": 1347, "N3": 1454, "E0": 1561, "E1": 1668, "E2": 1775}


class Month:
    def __init__(self, warehouse):
        self.warehouse = warehouse
        warehouse.edit("dbt_project.yml", "'sample' else '' }}", "'sample' else '2026-12-10' }}")

    def load(self, *cases):
        assert self.warehouse.run("load", *(CASES / f"{case}.csv" for case in cases)).exit_code == 0

    def build(self, *arguments):
        # These can stop nothing, and take half of a build's time.
        return self.warehouse.build_halting(*arguments)

    def status(self, exit_status):
        """As one line, since where it wraps does not matter."""
        done = self.warehouse.run("status", "--check")
        self.lines = done.stdout.splitlines()
        assert done.exit_code == exit_status, done.output
        assert len(self.lines) <= 10 and all(len(line.partition(" --target")[0]) <= 80 for line in self.lines)
        return " ".join(self.lines)

    def notes(self):
        return [note["text"] for note in json.loads(self.warehouse.run("status", "--json").stdout)["answer"]["notes"]]

    def follow(self, command):
        (line,) = [line for line in self.lines if f"dyetest {command} " in line]
        done = self.warehouse.run(*shlex.split(line.partition("dyetest ")[2]))
        assert done.exit_code == 0, done.output

    def export(self, columns, *arguments):
        done = self.warehouse.run("export", "--json", *arguments)
        assert done.exit_code == 0, done.output
        return [tuple(row[name] for name in columns.split()) for row in json.loads(done.stdout)]

    def refuses_to_export(self):
        done = self.warehouse.run("export", "totals.csv")
        assert (done.exit_code, (self.warehouse.folder / "totals.csv").exists()) == (1, False)
        return done.stderr

    def restated_totals(self):
        rows = self.export("figure region month earlier_value value changed_by", "--what", "restatements", "--draft")
        return [row[1:] for row in rows if row[0] == "total"]


def tell_the_month(warehouse):
    warehouse.halt_on_duplicates()
    month = Month(warehouse)
    month.load("district_times_ten_1")
    assert "No build has run" in month.status(1)
    assert month.build() == {}
    assert "No reads for November have come from east." in month.status(1)
    first, then = month.export("region month total"), datetime.now(UTC).isoformat()

    month.load("restated_2", "district_times_ten_2")
    assert "No build has seen the load of restated_2.csv (delivery 2), the load of" in month.status(1)
    assert month.build() == {}
    said = month.status(1)
    assert said.startswith("November can't be published yet: a file is held. district_times_ten_2.csv (delivery 3)")
    assert "November is served for north." in said
    restated = [
        ("north", *change, "delivery 2 (restated_2.csv)") for change in [("2026-09", 44, 49), ("2026-10", 44, 39)]
    ]
    assert month.restated_totals() == restated
    assert month.export("subscriber problem source_line", "--what", "attention") == [
        (f"E{number}", "held", number + 2) for number in range(3)
    ]

    month.follow("release")
    assert month.build() == {}
    assert ("east", "2026-11", 44772) in month.export("region month total")
    said = month.status(0)
    assert "release of district_times_ten_2.csv (delivery 3), east has 44,772 m3 in November, 1,357 times" in said
    month.follow("withdraw")
    assert "No build has seen the withdrawal of district_times_ten_2.csv" in month.status(1)
    assert "Nothing was exported. No build has seen the withdrawal" in month.refuses_to_export()
    assert month.build("--full-refresh") == {}
    restated.append(("east", "2026-11", 44772, None, "the withdrawal of delivery 3 (district_times_ten_2.csv)"))
    assert month.restated_totals() == restated

    warehouse.load(CORRECTED + CORRECTED.splitlines()[1], "twice.csv")
    assert month.build()["uniqueness"] == "fail"
    assert "Not served: twice.csv (delivery 4). The test uniqueness" in month.status(1)
    assert "The test uniqueness" in month.refuses_to_export()
    month.follow("withdraw")

    warehouse.load(CORRECTED, "east.csv")
    month.load("restated_3")
    assert month.build() == {}
    said = month.status(0)
    assert said.startswith("November can be published: 100% of meters read, 0% estimated.")
    assert "Published months were restated: north in September by +5 m3, north in October by -5 m3." in said
    assert "December has only a few early" in said
    assert month.export("subscriber", "--what", "attention") == []
    assert month.export("region month total", "--as-of", then) == first
    assert month.export("region month total", "--as-of", "2999-01-01") == month.export("region month total")
    assert month.export("region mean", "--what", "means", "--as-of", then) == [("east", 33), ("north", 44)]
    assert month.export("region mean", "--what", "means") == [("east", 33), ("north", 44)]
    assert "No figures are on record" in warehouse.run("export", "--as-of", "2020-01-01").output
    tell_december(month)


def tell_december(month):
    """Four things happen before one build, and each total names only those that moved it."""
    warehouse, earlier = month.warehouse, len(month.restated_totals())
    regions = {"N": "north", "E": "east"}
    rows = [f"{name},2026-12,{regions[name[0]]},{index},m3" for name, index in DECEMBER.items()]
    warehouse.load("\n".join([HEADER, *rows]), "december.csv")
    warehouse.load(f"{HEADER}\nN1,2026-06,north,1177,m3\n", "june.csv")
    warehouse.load(f"{HEADER}\nN0,2026-06,north,1067,m3\n", "as it was.csv")
    assert warehouse.run("withdraw", "east.csv", "--reason", "not read after all").exit_code == 0
    assert month.build() == {}
    assert [(region, period, by) for region, period, _, _, by in month.restated_totals()[earlier:]] == [
        ("east", "2026-11", "the withdrawal of delivery 5 (east.csv), delivery 7 (december.csv)"),
        ("north", "2026-06", "delivery 8 (june.csv)"),
        ("north", "2026-07", "delivery 8 (june.csv)"),
        ("north", "2026-12", "delivery 7 (december.csv)"),
    ]
    assert "Not read in the month, and spread from other months' reads: east in November (100%)." in month.notes()
    assert "spread from other months' reads: east (2026-11)." in warehouse.run("export").stderr

    assert warehouse.run("withdraw", "december.csv", "--reason", "the wrong round").exit_code == 0
    assert month.build() == {}
    assert month.status(1).startswith(
        "December can't be published yet: its reads were withdrawn. december.csv (delivery 7) was withdrawn"
    )
    exported = month.export("region month")
    assert ("north", "2026-11") in exported and ("north", "2026-12") not in exported
