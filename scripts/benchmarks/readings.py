"""Writes synthetic meter readings of any size. The same seed gives the same readings."""

from pathlib import Path

import click
import duckdb

from dyetest.common.sql import literal

REGIONS = ["bati", "dogu", "guney", "kuzey", "merkez"]


def readings_sql(rows: int, seed: int = 0, months: int = 12) -> str:
    """Every subscriber has `months` readings from 2026-01 on, so `rows` is rounded up to a multiple of that."""
    subscribers = -(-rows // months)
    return f"""
        with meters as (
            select range + 1 as meter, cast('0x' || left(md5('{seed}:' || range), 8) as bigint) as lot
            from range({subscribers})
        ),
        readings as (
            select meters.*, months.range as month, 10 + lot // 7 % 40 as usual
            from range({months}) as months cross join meters
        )
        select
            'A' || lpad(cast(meter as varchar), {max(3, len(str(subscribers)))}, '0') as subscriber,
            strftime(date '2026-01-01' + to_months(cast(month as integer)), '%Y-%m') as period,
            {REGIONS}[1 + lot % 5] as region,
            case when lot // 5 % 4 = 0 then 'commercial' else 'residential' end as type,
            -- The noise is smaller than a month's use, so an index never falls.
            lot % 90000 + month * usual + (lot + month * month * (lot % 1009)) % 10007 % usual as index,
            'm3' as unit
        from readings
        order by month, meter
    """


def write_readings(file: Path, rows: int, seed: int = 0, months: int = 12) -> None:
    select = readings_sql(rows, seed, months)
    with duckdb.connect(file if file.suffix == ".duckdb" else ":memory:") as db:
        if file.suffix == ".duckdb":
            db.execute(f"create schema if not exists landing; create table landing.meter_readings as {select}")
        else:
            db.execute(f"copy ({select}) to {literal(file)}")


@click.command()
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False))
@click.option("--rows", type=click.IntRange(min=1), default=240_000, show_default=True)
@click.option("--months", type=click.IntRange(min=1), default=12, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(file: Path, rows: int, months: int, seed: int) -> None:
    """Write readings to a .csv or .parquet FILE, or to the table landing.meter_readings of a .duckdb FILE."""
    try:
        write_readings(file, rows, seed, months)
    except duckdb.Error as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
