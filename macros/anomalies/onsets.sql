{#
The anomalies that open an incident, each with what was expected then. `support` is for how many periods the series had
been at that level, and the incident stays open no longer.
#}
{% macro onsets(flagged, grain, outages) %}
{%- set calendar = dyetest.calendar(grain) %}
{%- set expected = [
    'is_fall', 'began_moderate', 'is_seasonal', 'by_level', 'by_last', 'by_useful_season', 'trend',
    'room_below', 'room_above'
] %}

with jumps as (
    select
        *,
        coalesce(observed, 0) - (lowest + highest) / 2 as shift,
        coalesce(observed < lowest, true) as is_fall,
        {{ dyetest.is_moderate() }} as began_moderate
    from {{ flagged }}
    where
        step = run_start
        -- A feed that starts with a part of its rows or with zeros, and then rises, has more likely been fixed.
        and not coalesce(history < {{ 2 * calendar.patience }} and observed between highest and 3 * highest, false)
        {{ 'and (usual <> 0 or observed is null)' if outages }}
        and not is_shared
),

-- Each earlier period votes for the level that it was nearer to: 1 for the new one.
earlier as (
    select
        jumps.series_id,
        jumps.step as onset,
        jumps.recent_anomalies,
        jumps.{{ expected | join(', jumps.') }},
        jumps.step - periods.step <= 91 as is_recent,
        abs(periods.usual - jumps.usual) <= abs(jumps.shift) / 2
        or abs(periods.usual - jumps.usual) <= abs(jumps.usual) / 3 as is_same_level,
        case when abs(periods.usual - jumps.usual - jumps.shift) < abs(periods.usual - jumps.usual) then 1 else -1 end
            as vote,
        periods.is_outside and (periods.observed < periods.lowest) <> jumps.is_fall as is_opposite_jump
    from jumps
    inner join {{ flagged }} as periods
        on
            jumps.series_id = periods.series_id
            and periods.step between jumps.step - {{ calendar.memory }} and jumps.step - 1
),

precedents as (
    select
        series_id,
        onset,
        {{ expected | join(', ') }},
        -- A level that comes mostly from anomalies deserves little trust.
        case when recent_anomalies > 7 then 4 else 1 + count(case when is_same_level then 1 end) end as support,
        sum(case when is_recent then vote else 0 end) > 0 as was_usual_lately,
        sum(vote) > 0 and count(case when is_opposite_jump then 1 end) > 0 as was_left_by_a_jump
    from earlier
    group by series_id, onset, recent_anomalies, {{ expected | join(', ') }}
)

select series_id, onset, support, {{ expected | join(', ') }}
from precedents
-- A move back to where the series mostly was is no incident.
where not (was_usual_lately and (began_moderate or was_left_by_a_jump))

{% endmacro %}
