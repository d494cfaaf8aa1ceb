{{ config(meta={'action': 'halt', 'dimension': 'completeness', 'dataset': 'fct_consumption'}) }}

-- For every counter, the last index minus the first is what is served plus what is reported as held or lost.
with tenancies as (
    select
        counter_id,
        subscriber,
        unit,
        sum(
            case when is_last or is_usage then base_index else 0 end
            - case when is_first and not is_usage then base_index else 0 end
            + rolled_over
        ) as last_minus_first,
        sum(turned) as turned,
        sum(volume) as volume,
        sum(case when outcome in ('held', 'lost') then volume else 0 end) as held_or_lost
    from {{ ref('meter_steps') }}
    group by counter_id, subscriber, unit
),

-- First, its steps lead from its first index to its last.
counters as (
    select
        counter_id,
        sum(last_minus_first) as expected,
        sum(turned) as found
    from tenancies
    group by counter_id
),

-- Then their volume, which is times the multiplier, is all there. Consumption knows subscribers, and not counters.
volumes as (
    select
        subscriber,
        unit,
        volume as expected,
        held_or_lost as found
    from tenancies
    union all
    select
        subscriber,
        unit,
        0 as expected,
        consumption as found
    from {{ ref('fct_consumption') }}
)

select
    counter_id as group_value,
    'its steps do not add up to its last index minus its first' as problem,
    expected,
    found
from counters
where expected <> found
union all
select
    subscriber || ' (' || unit || ')' as group_value,
    'what is served, held and lost does not add up to what its meters counted' as problem,
    sum(expected) as expected,
    sum(found) as found
from volumes
group by subscriber, unit
having sum(expected) <> sum(found)
