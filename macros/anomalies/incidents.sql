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
overlapping as (
    select
        watched.series_id,
        watched.onset as earlier,
        onsets.onset as later,
        watched.support + 2 * watched.periods_back > onsets.support as has_held_longer
    from watched
    inner join onsets on watched.series_id = onsets.series_id and watched.step = onsets.onset
    where watched.age > 0 and (watched.is_back or watched.periods_back = 0)
),

-- The earlier one wins, unless it may itself be such a move and its level had held for less time.
spurious as (
    select distinct
        overlapping.series_id,
        overlapping.later as onset
    from overlapping
    left join overlapping as others on overlapping.series_id = others.series_id and overlapping.earlier = others.later
    where overlapping.has_held_longer or others.later is null
),

-- An open incident goes before one that has closed.
ranked as (
    select
        watched.*,
        row_number() over (
            partition by watched.series_id, watched.step order by sign(watched.periods_back), watched.onset
        ) as place
    from watched
    left join spurious on watched.series_id = spurious.series_id and watched.onset = spurious.onset
    where spurious.onset is null and not watched.has_lapsed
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
