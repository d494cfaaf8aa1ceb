{#
Spreads each step's `used` evenly over the days after its `from_day`, up to its `read_day` in its `last_month`. It gives
one row per step and month, with `month_end`, `days_in_month` and `used_in_month`.

It is no model, since the rows that fct_consumption has to rebuild are chosen before it, and a model between two stages
would add to every later test's lag.
#}
{% macro spread_over_months(steps) -%}
    with sized as (
        select
            *,
            {{ dyetest.days_between('from_day', 'read_day') }} as days,
            least({{ dyetest.month_of('from_day + 1') }}, last_month) as first_month
        from {{ steps }}
    ),

    -- The step's days that are gone when the month starts, and when it ends.
    by_month as (
        select
            sized.*,
            {{ dyetest.month_end('first_month + place') }} as month_end,
            greatest(0, {{ dyetest.days_between('from_day', dyetest.month_end('first_month + place - 1')) }}) as days_before,
            least(sized.days, {{ dyetest.days_between('from_day', dyetest.month_end('first_month + place')) }}) as days_after
        from sized
        inner join {{ dyetest.months_spanned() }} on sized.last_month - sized.first_month = spanned.months_after_first
    )

    -- Rounding the running total, and not each month, makes the months add up to the step exactly.
    select
        *,
        days_after - days_before as days_in_month,
        case when month_end >= read_day then used else cast(1.0 * days_after / days * used as decimal(18, 4)) end
        - case when days_before = 0 then 0 else cast(1.0 * days_before / days * used as decimal(18, 4)) end
            as used_in_month
    from by_month
{%- endmacro %}
