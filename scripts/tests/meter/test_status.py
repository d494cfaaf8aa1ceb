"""`dyetest status` says whether the month can be published, and `export` what changed and which meters to visit."""

import pytest

from builds import Warehouse
from dyetest.common.answer import BUILD, Answer, Finding, Step, answer_lines
from dyetest.meter.status.words import amount, decimals, percent
from month_story import Month, tell_the_month

HEADER = "subscriber,meter_id,read_date,region,index,unit,read_type"
# Read on the 15th, from July to November. None is no row.
METERS = {
    **{f"steady{number},": [100, 110, 120, 130, 140] for number in range(12)},
    "missed,": [100, 110, 120, 130, None],
    "locked,": [100, 110, 120, 130, ",m3,no access"],
    "garbled,": [100, 110, 120, 130, "1?0"],
    "estimated,": [100, 110, 120, 130, "140,m3,estimated"],
    "still,": [100, 110, 120, 130, 130],
    "fallen,": [100, 110, 120, 130, 14],
    "bimonthly,": [None, 100, None, 120, None],
    "typo in August,": [100, 1100, 120, 130, 140],
    "still in August,": [100, 100, 120, 130, 140],
    "replaced,old": [100, 110, 120, None, None],
    "replaced,new": [None, None, 0, 10, 20],
}


def reads():
    for meter, indexes in METERS.items():
        for month, index in enumerate(indexes, 7):
            if index is not None:
                yield f"{meter},2026-{month:02}-15,town,{index}" + ",m3," * ("m3" not in str(index))


@pytest.mark.slow
def test_a_bad_month_becomes_a_published_one(tmp_path):
    tell_the_month(Warehouse.new(tmp_path))


@pytest.mark.long
def test_a_town_that_reads_in_the_middle_of_the_month(tmp_path):
    month, lines = Month(Warehouse.new(tmp_path)), [HEADER, *reads()]
    assert "No readings are loaded." in month.status(1)
    month.warehouse.load("\n".join(lines), "town.csv")
    assert month.build() == {}

    def line_of(subscriber):
        return max(number for number, line in enumerate(lines, 1) if line.startswith(f"{subscriber},"))

    assert month.export("subscriber problem reason source_line", "--what", "attention") == [
        (*row, line_of(row[0]))
        for row in [
            ("fallen", "held", "the index fell with no explanation"),
            ("garbled", "missed", "its read was rejected: index can't be read"),
            ("locked", "missed", "the reader had no access"),
            ("missed", "missed", "it was last read in 2026-10"),
            ("still", "standing still", "the index is the same as at the read before"),
        ]
    ]
    said = month.status(0)
    assert said.startswith("November can be published: 76% of meters read, 5% estimated. So far the reads cover 39%")
    assert f"Line {line_of('fallen')} of town.csv (delivery 1) is held" in said

    month.warehouse.load(f"{HEADER}\nA,,2026-11-15,,1,m3,\n", "no regions.csv")
    assert month.build()["newest_delivery"] == "fail"
    assert "no regions.csv (delivery 2) is rejected whole. In 1 row, region is missing." in month.status(1)

    month.follow("withdraw")
    month.warehouse.load(f"{HEADER}\nsteady0,,2026-11-15,Town,140,m3,\n", "capital.csv")
    assert month.build() == {}
    assert "split between 'Town' and 'town'. 'Town' is in capital.csv (delivery 3)." in month.status(1)

    month.follow("withdraw")
    month.build("--select", "+int_readings_deduped")
    assert "The last build left out some of the models." in month.status(1)


def held(number, name):
    steps = [
        Step("If it is wrong", f"withdraw {number}"),
        Step("and", "load"),
        Step("If it is right", "release"),
        BUILD,
    ]
    return Finding("held_file", f"File {number}, {name}, is held.", steps)


@pytest.mark.parametrize("count", [1, 2, 3, 30])
@pytest.mark.parametrize("name", ["a.csv", "水道" * 200, "a\nb\x1b[2J " * 40])
def test_any_answer_fits_ten_lines_and_says_what_it_leaves_out(count, name):
    answer = Answer(False, "No.", [held(number, name) for number in range(count)], [Finding("note", "A note.")] * 3)
    lines = answer_lines(answer, ["--target", "my target"])
    assert len(lines) <= 10 and all(len(line) + line.count("水") + line.count("道") <= 80 for line in lines)
    assert all(line.isprintable() for line in lines)
    assert "  If it is wrong: withdraw 0 --target 'my target'" in lines
    assert any("dbt build" in line for line in lines)
    assert "status --details" in "".join(lines) or sum("withdraw" in line for line in lines) == count
    assert sum("withdraw" in line for line in answer_lines(answer, whole=True)) == count


def test_only_all_is_100_percent_and_only_none_is_0():
    assert list(map(percent, [0, 0.001, 0.974, 0.999, 1])) == ["0%", "<1%", "97%", "99%", "100%"]


@pytest.mark.parametrize(
    ("values", "written"),
    [
        ([1103.456, 1120], ["1,103", "1,120"]),
        ([781.52, 1120], ["781.5", "1,120.0"]),
        ([0.0004, 0, None], ["0.0004", "0.0000", "none"]),
        ([-20, 30], ["-20", "30"]),
    ],
)
def test_a_column_has_one_number_of_decimals(values, written):
    assert [amount(value, decimals(values)) for value in values] == written


def test_export_names_the_way_out(landing):
    assert "Run `dbt build`" in landing.run("export", "--what", "attention").output
    assert "Write a day or a time" in landing.run("export", "--as-of", "yesterday").output
    assert "can't be used with" in landing.run("export", "--as-of", "2026-01-01", "--what", "attention").output
    assert (
        "reads the sample"
        in landing.run("export", "--draft", "--what", "restatements", "--vars", "meter_source: sample").output
    )
