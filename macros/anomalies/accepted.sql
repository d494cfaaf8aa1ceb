{# The argument `accepted`: one `period`, the periods `from` one `to` another, or a `new_level_from` a period on. #}

{% macro accepted_entries(accepted, has_levels=true) %}
    {%- set entries = [accepted] if accepted is mapping else dyetest.as_list(accepted) -%}
    {%- set forms = [['period'], ['from', 'to']] + [['new_level_from']] * has_levels -%}
    {%- for entry in entries -%}
        {%- for key in entry if entry is mapping -%}
            {%- do dyetest.one_of('A key of accepted', key, forms | sum(start=[]) + ['group', 'metric', 'reason']) -%}
        {%- endfor -%}
        {%- set when = entry | reject('in', ['group', 'metric', 'reason']) | sort -%}
        {%- if entry is not mapping or when not in forms or not entry.get('reason') -%}
            {{ exceptions.raise_compiler_error(
                'Each entry of accepted needs a reason, and one of: period; from and to'
                ~ '; new_level_from' * has_levels ~ '. This one has ' ~ entry ~ '.'
            ) }}
        {%- endif -%}
        {#- A period that can't be read would accept nothing, and say nothing of it. -#}
        {%- set period = ' *[0-9]{4}[-/](0?[1-9]|1[0-2])($|[-/][0-3]?[0-9])' -%}
        {%- for key in when if not modules.re.match(period, entry[key] | string) -%}
            {{ exceptions.raise_compiler_error(
                "In accepted, " ~ key ~ " is '" ~ entry[key] ~ "'. Write it as the failing row has it: 2026-03-27."
            ) }}
        {%- endfor -%}
    {%- endfor -%}
    {{ return(entries) }}
{% endmacro %}


{# `to` takes in the whole of a day or month that is longer than the grain. #}
{% macro is_accepted(entry, grain) -%}
    {%- if 'period' in entry -%}
        step = {{ dyetest.to_step(dyetest.quoted(entry.period), grain) }}
    {%- else -%}
        {%- set first = (entry.get('from') or entry.new_level_from) | string -%}
        step >= {{ dyetest.to_step(dyetest.quoted(first ~ '-01' * (first | length == 7)), grain) }}
    {%- endif -%}
    {%- if 'to' in entry -%}
        {%- set last = entry.to | string | replace('T', ' ') -%}
        {%- if last < first[:last | length] | replace('T', ' ') -%}
            {{ exceptions.raise_compiler_error('In accepted, %s is after %s. Swap them.' % (first, last)) }}
        {%- endif %}
        and substring({{ dyetest.step_label('step', grain) }}, 1, {{ last | length }}) <= {{ dyetest.quoted(last) }}
    {%- endif -%}
    {%- if 'group' in entry %} and group_value = {{ dyetest.quoted(entry.group) }}{% endif -%}
    {%- if 'metric' in entry %} and metric = {{ dyetest.quoted(entry.metric) }}{% endif -%}
{%- endmacro %}


{# More failing rows for `findings`: an entry with a misspelt group would accept nothing, and say nothing of it. #}
{% macro unknown_groups(accepted, groups, has_incidents) %}
{%- set entries = dyetest.accepted_entries(accepted, has_incidents) | selectattr('group', 'defined') %}
{%- for group in entries | map(attribute='group') | map('string') | unique(case_sensitive=true) %}
{%- if group != '(all)' %}
union all

select
    {{ dyetest.quoted(group) }} as group_value,
    null as period,
    'rows: the table has no such group, so correct or remove its accepted entry' as metric,
    0 as observed,
    1 as expected_low,
    null as expected_high,
    null as score
    {{- ',\n    null as open_since' if has_incidents }}
from (
    select count(*) as all_rows, count(case when group_value = {{ dyetest.quoted(group) }} then 1 end) as its_rows
    from {{ groups }}
) as counted
where all_rows > 0 and its_rows = 0
{%- endif %}
{%- endfor %}
{% endmacro %}
