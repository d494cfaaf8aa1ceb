{# One row: all records, those that break any condition, then those that break each. NULL breaks a condition. #}
{% macro count_breaches(model, conditions) %}

with judged as (
    select
        {%- for condition in conditions %}
        not coalesce(({{ condition }}), false) as dyetest_breach_{{ loop.index }},
        {%- endfor %}
        1 as dyetest_record
    from {{ model }}
)

select
    count(*) as total_records,
    count(case
        when false{% for condition in conditions %} or dyetest_breach_{{ loop.index }}{% endfor %} then 1
    end) as failing_records
    {%- for condition in conditions %},
    count(case when dyetest_breach_{{ loop.index }} then 1 end) as breaches_{{ loop.index }}
    {%- endfor %}
from judged

{% endmacro %}


{# A condition for `count_breaches`: no row of a test's result names this record. `keys` is {its column: ours}. #}
{% macro not_reported(result, keys, scope=none) -%}
    not (coalesce(({{ scope or 'true' }}), false) and {{ dyetest.is_reported(result, keys) }})
{%- endmacro %}


{% macro is_reported(result, keys) -%}
    {{ return(adapter.dispatch('is_reported', 'dyetest')(result, keys)) }}
{%- endmacro %}

{% macro default__is_reported(result, keys) -%}
    exists (
        select 1
        from (
            select
                {%- for theirs in keys %}
                {{ theirs }} as dyetest_key_{{ loop.index }}{{ ',' if not loop.last }}
                {%- endfor %}
            from {{ result }}
        ) as reported
        where true
        {%- for ours in keys.values() %}
            and dyetest_key_{{ loop.index }} is not distinct from ({{ ours }})
        {%- endfor %}
    )
{%- endmacro %}

{# For engines that refuse such a correlated subquery. #}
{% macro is_reported_as_text(result, keys) -%}
    {{ dyetest.key_text(keys.values()) }} in (select {{ dyetest.key_text(keys) }} from {{ result }})
{%- endmacro %}

{# PostgreSQL would run the test anew for each record. As JSON, a key with a NULL in it can be looked up. #}
{% macro postgres__is_reported(result, keys) -%}
    to_jsonb(row({{ keys.values() | join(', ') }})) in (select to_jsonb(row({{ keys | join(', ') }})) from {{ result }})
{%- endmacro %}
