{# The periods from each onset on, beside what was expected before it, for as long as the incident bears on them. #}
{% macro aftermath(onsets, flagged, grain) %}
{%- set calendar = dyetest.calendar(grain) %}
{%- set calm = dyetest.anomaly_constants().calm %}
{%- set season = calendar.seasons[0] %}
{%- set in_order = 'partition by series_id, onset order by age' %}
{%- set so_far = '(' ~ in_order ~ ' rows unbounded preceding)' %}

-- The cycle before the onset comes along, for what it expected of each place in the season.
with followed as (
    select
        onsets.*,
        periods.step,
        periods.observed,
        periods.is_outside,
        periods.step - onsets.onset as age,
        coalesce(
            max(case when periods.step <= onsets.onset then periods.by_useful_season end)
                over (partition by onsets.series_id, onsets.onset, mod(periods.step, {{ season }})),
            onsets.by_level
        ) as by_season
    from {{ onsets }} as onsets
    inner join {{ flagged }} as periods
        on
            onsets.series_id = periods.series_id
            and periods.step between onsets.onset - {{ season - 1 }} and onsets.onset + {{ calendar.memory }}
),

frozen as (
    select
        *,
        case when is_seasonal then by_season else least(by_season, by_level, by_last) end
        + least(trend * age, 0) as lowest,
        case when is_seasonal then by_season else greatest(by_season, by_level, by_last) end
        + greatest(trend * age, 0) as highest,
        -- A half-fixed feed is not back, so the margin is halved at first. It regrows, since the true level moves on.
        least(0.5 + {{ dyetest.to_double('age') }} / {{ 2 * calendar.patience }}, 1) as leeway,
        -- How busy this place in the season is, beside the onset's.
        case
            when is_seasonal and by_useful_season <> 0 then least(greatest(abs(by_season / by_useful_season), 0.25), 2)
            else 1
        end as size
    from followed
    where age >= 0
),

-- On the other side, any moderate value will do.
bounded as (
    select
        *,
        case when is_fall then leeway * size * room_below else greatest(abs(lowest) / 3, room_below) end as held_below,
        case when is_fall then greatest(abs(highest) / 2, room_above) else size * room_above end as held_above,
        {{ dyetest.is_moderate() }} as is_moderate,
        coalesce(observed between lowest - abs(lowest) / 2 and highest + abs(highest), false) as is_near
    from frozen
),

compared as (
    select
        *,
        (age > 0 and coalesce(observed between lowest - held_below and highest + held_above, false))
        or (age >= {{ calendar.patience }} and is_moderate and not began_moderate) as is_back
    from bounded
),

counted as (
    select
        *,
        -- A Sunday that is as empty as ever does not show that a feed works.
        count(case when is_back and size > 0.5 then 1 end) over {{ so_far }} as periods_back,
        count(case when not is_back then 1 end) over {{ so_far }} as periods_off,
        -- The forecasts have followed a moderate shift, and the series behaves like itself there.
        count(case when is_moderate and not is_back and not is_outside then 1 end)
            over ({{ in_order }} rows {{ calm - 1 }} preceding) = {{ calm }} as has_settled
    from compared
),

recovered as (
    select
        *,
        count(case when periods_back > 0 and (is_back or is_near) then 1 end)
            over ({{ in_order }} rows between unbounded preceding and 1 preceding) as periods_right,
        count(case when age >= support or has_settled then 1 end) over {{ so_far }} > 0 as has_lapsed
    from counted
)

-- The first period back closes an incident. A long one has misled the forecasts, so it decides until they recover.
select * from recovered
where
    (not has_lapsed or (is_back and age < 2 * support))
    and periods_right < case
        when periods_off < least(8, support / 2.0) then 1
        else {{ 8 + 3 * season if calendar.seasons | length > 1 else 'least(periods_off, 14)' }}
    end

{% endmacro %}
