"""A utility's ordinary year, as one file for each region and month, and what can go wrong with such a file."""

import random
from dataclasses import dataclass

REGIONS = {"north": 30, "east": 25, "south": 20, "west": 15, "centre": 10}
HEADER = "subscriber,period,region,type,index,unit,meter_id,read_type"
SUMMER = {6: 4 / 3, 7: 4 / 3, 8: 4 / 3}


@dataclass
class Meter:
    subscriber: str
    meter_id: str
    region: str
    type: str
    usual: float
    index: float


def healthy_year(seed, meters=2000, year=2025):
    """{(period, region): rows}. 3% of reads are missed, 3% estimated, and 2% of meters stand still at any time."""
    chance, files = random.Random(seed), {}
    fleet = [
        Meter(
            f"S{number:05}",
            f"M{number:05}",
            chance.choices(list(REGIONS), list(REGIONS.values()))[0],
            *(("shop", chance.uniform(30, 200)) if chance.random() < 0.1 else ("home", chance.uniform(4, 25))),
            index=0,
        )
        for number in range(meters)
    ]
    for meter in fleet:
        meter.index = meter.usual * chance.uniform(0, 150)
    empty_all_year = {meter.meter_id for meter in fleet if chance.random() < 0.01}

    for month in range(1, 13):
        period = f"{year}-{month:02}"

        def read(meter, kind="actual", error=0, period=period):
            row = [meter.subscriber, period, meter.region, meter.type, round(meter.index + error), "m3"]
            files.setdefault((period, meter.region), []).append([*row, meter.meter_id, kind])

        for meter in fleet:
            stands_still = meter.meter_id in empty_all_year or chance.random() < 0.01
            used = 0 if stands_still else meter.usual * SUMMER.get(month, 1) * chance.uniform(0.75, 1.25)
            event = chance.choices(["", "missed", "estimated", "tenant", "moved", "replaced"], [929, 30, 30, 5, 2, 4])[
                0
            ]
            if event == "tenant":
                meter.subscriber = f"S{int(meter.subscriber[1:]) + meters:05}"
            elif event == "moved":
                meter.region = chance.choice(list(REGIONS))
            elif event == "replaced":
                meter.index, used = meter.index + used / 2, used / 2
                read(meter)
                meter.meter_id, meter.index = meter.meter_id + "r", 0
                read(meter)
                used = max(used, 1)
            meter.index += used
            if event == "estimated":
                read(meter, event, meter.usual * chance.uniform(-0.3, 0.3) * (meter.index > meter.usual))
            elif event != "missed":
                read(meter)
    return files


def as_csv(rows):
    return "\n".join([HEADER, *(",".join(map(str, row)) for row in rows)]) + "\n"


def scaled(rows, factor):
    return [[*row[:4], row[4] * factor, *row[5:]] for row in rows]


def dated(rows, period):
    return [[row[0], period, *row[2:]] for row in rows]
