{#
The third step of the anomaly method. Forecasts follow a series wherever it goes, so an anomaly opens an incident, and
later periods are held against what was expected at its onset. Gives the periods that an incident decides.
#}
{% macro incidents(flagged, grain, outages) %}

with onsets as (
    {{ dyetest.onsets(flagged, grain, outages) }}
),

watched as (
    {{ dyetest.aftermath('onsets', flagged, grain) }}
),

-- To the forecasts, a move within an incident or back from it looks like another onset.
-- These steps use windows, since Spark analyses a CTE anew for each join that reads it.
overlapping as (
    select
        *,
        age > 0 and (is_back or periods_back = 0) as is_ongoing,
        max(case when age = 0 then support end) over (partition by series_id, step) as later_support,
        count(case when age > 0 and (is_back or periods_back = 0) then 1 end)
            over (partition by series_id, step) as ongoing
    from watched
),

nested as (
    select
        *,
        max(case when age = 0 then ongoing end) over (partition by series_id, onset) > 0 as began_within_another
    from overlapping
),

-- The earlier one wins, unless it may itself be such a move and its level had held for less time.
contested as (
    select
        *,
        count(
            case when is_ongoing and (support + 2 * periods_back > later_support or not began_within_another) then 1 end
        ) over (partition by series_id, step) as winners
    from nested
),

settled as (
    select
        *,
        max(case when age = 0 then winners end) over (partition by series_id, onset) > 0 as is_spurious
    from contested
),

-- An open incident goes before one that has closed.
ranked as (
    select
        *,
        row_number() over (partition by series_id, step order by sign(periods_back), onset) as place
    from settled
    where not is_spurious and not has_lapsed
)

select
    series_id,
    step,
    onset,
    lowest,
    highest,
    held_below as room_below,
    held_above as room_above,
    -- The forecasts are blind to a relapse until right periods are most of those behind their level.
    not is_back and (periods_back = 0 or is_outside or (not is_near and periods_right < 8)) as is_wrong
from ranked
where place = 1 and age > 0

{% endmacro %}


{# Within a third below and a half above what was expected. #}
{% macro is_moderate() -%}
    coalesce(observed between lowest - abs(lowest) / 3 and highest + abs(highest) / 2, false)
{%- endmacro %}
