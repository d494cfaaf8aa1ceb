"""Meters whose daily use is known, read as a real utility reads them."""

import random
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta

HEADER = "subscriber,region,read_date,index,unit,meter_id,digits,multiplier,read_type,register,index_kind"
FIRST_DAY, LAST_DAY = date(2025, 1, 1), date(2026, 11, 30)


@dataclass
class Utility:
    lines: list[str] = field(default_factory=list)
    truth: Counter = field(default_factory=Counter)
    """The use of each region and month, between each meter's first and last read."""
    happened: Counter = field(default_factory=Counter)


def read_days(chance):
    day, usual = FIRST_DAY + timedelta(chance.randrange(200)), chance.choice([14, 30, 30, 61])
    while day <= LAST_DAY:
        yield day
        day += timedelta(chance.choices([usual + chance.randint(-10, 10), chance.randint(70, 300)], [12, 1])[0])


def mistyped(chance, index):
    return chance.choice([("too high", index * 10 + 7), ("dropped digit", index // 10), ("zero", 0)])


def add_meter(utility, chance, number):
    days, region = list(read_days(chance)), f"R{number % 4}"
    daily, multiplier = chance.randint(1, 9), chance.choice([1, 1, 1, 40])
    digits = chance.choice([5, 6])
    size = 10**digits
    index = chance.choice([chance.randrange(20_000, 80_000), size - chance.randrange(1, 3000)])
    tenant = meter = zeros = 0
    sound_reads = 0

    def read(day, shown, kind=""):
        where = f"S{number}-{tenant},{region},{day}"
        utility.lines.append(f"{where},{shown},m3,M{number}-{meter},{digits},{multiplier},{kind},,")

    for place, day in enumerate(days):
        event = chance.choices(["", "replaced", "tenant", "moved", "typo", "no access"], [30, 1, 1, 1, 3, 1])[0]
        if event == "moved" and sound_reads and not zeros:
            region = f"R{chance.randrange(4)}"
        for passed in range((day - days[place - 1]).days if place else 0):
            utility.truth[region, f"{day - timedelta(passed):%Y-%m}"] += daily * multiplier
            utility.happened["rollover"] += index + daily >= size
            index = (index + daily) % size
        # A wrong read shows only between sound ones, and these must be close enough to give a step.
        is_inside = place + 3 < len(days) and (days[place + 3] - days[place - 1]).days < 330
        if zeros:
            read(day, 0)
            zeros -= 1
        elif event == "no access" and sound_reads and is_inside:
            read(day, chance.choice(["", 0]), "no access")
            sound_reads = 0
        elif event == "typo" and sound_reads >= 2 and is_inside and 10_000 < index < size - 4000:
            event, shown = mistyped(chance, index)
            read(day, shown)
            sound_reads, zeros = 0, chance.randint(0, 2) if event == "zero" else 0
        else:
            read(day, index)
            sound_reads += 1
            if event == "replaced" and sound_reads > 1:
                meter, index, sound_reads = meter + 1, chance.choice([0, 41_000]), 1
                read(day, index)
            elif event == "tenant" and sound_reads > 1 and is_inside:
                tenant += 1
                read(day, index) if chance.random() < 0.5 else None
            elif event != "moved":
                continue
        utility.happened[event] += 1


def add_electricity_meter(utility, chance, number):
    """It has one to three registers, each of which may run both ways. It is read as a counter, or sends its usage."""
    days, region, is_usage = list(read_days(chance)), f"R{number % 4}", chance.random() < 0.25
    registers = chance.choice([[""], ["day", "night"], ["1", "2", "3"]])
    moves_at = chance.randrange(2, 3 * len(days) + 3)
    utility.happened["registers"] += len(registers) > 1
    for register in registers:
        exports, size = chance.random() < 0.5, 10**5
        kind = "usage" if is_usage else "net" if exports else ""
        index = chance.choice([chance.randrange(20_000, 80_000), size - chance.randrange(1, 300)])
        for place, day in enumerate(days):
            daily = chance.randint(5, 9) * (chance.choice([-1, 1]) if exports else 1)
            # A first usage is that of its month so far.
            since = (day - days[place - 1]).days if place else day.day * is_usage
            for passed in range(since):
                utility.truth[region, f"{day - timedelta(passed):%Y-%m}"] += daily
            if since and daily < 0:
                utility.happened["signed usage" if is_usage else "net"] += 1
                utility.happened["back past zero"] += not is_usage and index + daily * since < 0
            index = daily * since if is_usage else (index + daily * since) % size
            tenant = int(place >= moves_at and not is_usage)
            utility.lines.append(f"E{number}-{tenant},{region},{day},{index},m3,E{number},5,,,{register},{kind}")


def utility_of(seed, meters):
    utility, chance = Utility(), random.Random(seed)
    for number in range(meters):
        add_meter(utility, chance, number)
    for number in range(meters // 4):
        add_electricity_meter(utility, chance, number)
    return utility
