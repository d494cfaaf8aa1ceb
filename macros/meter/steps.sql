{#
Each of the deduped `readings` with what its meter `used` since the calendar month before, as `history` has it, or else
with the `problem` that leaves this unknown. After a gap, the last available reading would put two months' use into one.
#}
{% macro meter_steps(readings, history) %}
    select
        *,
        case
            when has_fallen then 'the index fell with no explanation'
            when follows_a_misreading then 'the reading of the month before is in quarantine'
            when index_before is null then 'the meter has no reading in the month before'
        end as problem,
        case
            when has_fallen or follows_a_misreading then null
            when index_before is null then index - opening_index
            else rise
        end as used
    from (
        select
            this_month.*,
            month_before.index as index_before,
            month_before.meter_id as meter_id_before,
            {{ dyetest.rise('month_before', 'this_month') }} as rise,
            {%- if dyetest.reads_landing() %}
            -- An estimate may have been too high, but no reading takes a meter back behind an actual one.
            {{ dyetest.rise('month_before', 'this_month') }} < 0 and (
                not month_before.is_estimated
                or ({{ dyetest.rise('two_before', 'this_month') }} < 0 and not two_before.is_estimated)
            ) as has_fallen,
            -- A meter that stays low has restarted, and counts on from there. One that is back up was misread.
            {{ dyetest.rise('two_before', 'month_before') }} < 0 and not two_before.is_estimated
            and this_month.index >= two_before.index as follows_a_misreading
            {%- else %}
            false as has_fallen,
            false as follows_a_misreading
            {%- endif %}
        from ({{ dyetest.in_base_units(readings) }}) as this_month
        {%- for name in ['month_before', 'two_before'] if dyetest.reads_landing() or name == 'month_before' %}
        left join ({{ dyetest.in_base_units(history) }}) as {{ name }}
            on
                this_month.subscriber = {{ name }}.subscriber
                and this_month.month_number = {{ name }}.month_number + {{ loop.index }}
                and this_month.unit = {{ name }}.unit
                and coalesce(this_month.meter_id = {{ name }}.meter_id, true)
        {%- endfor %}
    ) as paired
{% endmacro %}


{# How far the register turned between two readings: past zero if it is about there, and backwards after an estimate. #}
{% macro rise(earlier, later) -%}
    {%- set size = 'coalesce(%s.register_size, %s.register_size)' % (later, earlier) -%}
    ({{ later }}.index - {{ earlier }}.index + case
        when {{ dyetest.rolls_over(earlier ~ '.index', later ~ '.index', size) }} then {{ size }}
        when {{ earlier }}.is_estimated and {{ dyetest.rolls_over(later ~ '.index', earlier ~ '.index', size) }}
            then -{{ size }}
        else 0
    end)
{%- endmacro %}


{% macro in_base_units(readings) %}
    select
        subscriber,
        period,
        region,
        meter_id,
        delivery,
        source_file,
        source_line,
        {{ dyetest.month_number('period') }} as month_number,
        {{ dyetest.base_unit() }} as unit,
        {{ dyetest.in_base_unit('index') }} as index,
        {{ dyetest.in_base_unit('opening_index') }} as opening_index,
        {{ dyetest.in_base_unit(dyetest.register_size()) }} as register_size,
        {{ dyetest.is_estimate() }} as is_estimated
    from (select *, {{ dyetest.unit_factor() }} as factor from {{ readings }}) as declared
{% endmacro %}


{#
Whether a subscriber's steps in one month add up to its use: each is known, one began in the month before, and several
meters can be told apart.
#}
{% macro is_measured() -%}
    count(used) = count(*) and count(index_before) > 0
    and (count(*) = 1 or (count(meter_id) = count(*) and count(index_before) = count(meter_id_before)))
{%- endmacro %}
