{# When two rows are the same reading, within a delivery and across deliveries. #}

{# What tells the readings of one delivery apart, as one text. #}
{% macro reading_key() -%}
    {{ dyetest.group_label(
        ['subscriber', 'period', 'meter_id', 'register', 'read_date', 'read_time', 'read_offset', 'read_type', 'unit', 'index']
    ) }}
{%- endmacro %}


{#
Whether two rows, each with its `read_moment`, are about the same read. Reads of other times, meters or registers stand
beside each other, and so does a new meter's undated zero.
#}
{% macro is_sent_again(earlier, later) -%}
    {{ earlier }}.subscriber = {{ later }}.subscriber
    and {{ earlier }}.period = {{ later }}.period
    and {{ earlier }}.delivery < {{ later }}.delivery
    and coalesce({{ earlier }}.meter_id = {{ later }}.meter_id, true)
    and coalesce(
        {{ earlier }}.read_moment = {{ later }}.read_moment,
        coalesce({{ earlier }}.read_time = {{ later }}.read_time, true) and coalesce(
            {{ earlier }}.read_date = {{ later }}.read_date,
            {{ later }}.meter_id is null
            or ({{ dyetest.to_number(earlier ~ '.index') }} = 0) = ({{ dyetest.to_number(later ~ '.index') }} = 0),
            true
        )
    )
    and coalesce({{ dyetest.register_name(earlier ~ '.register') }} = {{ dyetest.register_name(later ~ '.register') }}, true)
{%- endmacro %}
