{# The one rule by which the screen, quarantine, their tests and `dyetest load` tell a good reading from a bad one. #}

{# NULL for a good row. Else the `reason` or the `check` of the first rule that it breaks. #}
{% macro rejection(part, contract, checks, is_landing=true) -%}
    {%- set types = dyetest.contract_types(contract) -%}
    {%- set rules = [] -%}
    {%- for name, type in types.items() if is_landing and type != 'text' -%}
        {%- do rules.append(('readable', name ~ " can't be read", "unreadable like '%\"" ~ name ~ "\":%'")) -%}
    {%- endfor -%}
    {%- set was_read = ' and ' ~ dyetest.was_read() if is_landing and 'read_type' in types else '' -%}
    {%- for name in dyetest.required_fields(contract) -%}
        {%- set is_absent = dyetest.is_absent(name) if types[name] == 'text' else name ~ ' is null' -%}
        {%- do rules.append(('schema', name ~ ' is missing', is_absent ~ (was_read if name == 'index' else ''))) -%}
    {%- endfor -%}
    {%- do rules.extend([
        ('readable', 'index is not a number', dyetest.to_number('index') ~ ' is null' ~ was_read),
        ('readable', 'period is not a month (YYYY-MM)', 'not ' ~ dyetest.is_month('period')),
    ]) -%}
    {%- set this_month = dyetest.current_step('month') ~ ' + 1' -%}
    {%- set is_unsigned = ' and not ' ~ dyetest.is_of_kind(['usage', 'net']) if 'index_kind' in types else '' -%}
    {%- for name, check, reason, is_broken in [
        ('index', 'readable', 'index is negative', dyetest.to_number('index') ~ ' < 0' ~ is_unsigned ~ was_read),
        ('read_type', 'readable', 'read_type is not known', dyetest.read_kind() ~ ' is null'),
        (
            'index_kind', 'readable', 'index_kind is not counter, net or usage',
            "lower(trim(%s)) not in ('', 'counter', 'net', 'usage')" % dyetest.to_text('index_kind')
        ),
        (
            'read_offset', 'readable', 'read_offset is not like +01:00, or has no read_time',
            'not %s and %s is null' % (dyetest.is_absent('read_offset'), dyetest.offset_minutes())
        ),
        (
            'multiplier', 'readable', 'multiplier is not a number above zero',
            'not %s and coalesce(%s, 0) <= 0' % (dyetest.is_absent('multiplier'), dyetest.to_number('multiplier'))
        ),
        (
            'period', 'future_reads', 'the read is dated in the future',
            'period > ' ~ dyetest.period_of(dyetest.month_end(this_month))
        ),
        (
            'read_date', 'future_reads', 'the read is dated in the future',
            'cast(read_date as date) > ' ~ dyetest.month_end(this_month)
        ),
    ] if is_landing and name in types -%}
        {%- do rules.append((check, reason, is_broken)) -%}
    {%- endfor -%}
    {%- for check in checks -%}
        {%- do rules.append(dyetest.rule_of(check)) -%}
    {%- endfor -%}
    case
        {%- for check, reason, is_broken in rules %}
            when {{ is_broken }} then {{ dyetest.quoted(reason if part == 'reason' else check) }}
        {%- endfor %}
    end
{%- endmacro %}


{# A "no access" row needs no index. #}
{% macro was_read() -%}
    {{ dyetest.read_kind() }} is distinct from 'no_access'
{%- endmacro %}


{% macro is_month(period) -%}
    {{ dyetest.matches(period, '^[1-9][0-9]{3}-(0[1-9]|1[0-2])$') }}
{%- endmacro %}


{% macro rule_of(check) %}
    {%- set arguments = check.arguments -%}
    {%- if check.test == 'satisfies' and arguments.get('sample_fraction', 1) == 1 -%}
        {%- set reason = 'not true: ' ~ arguments.condition -%}
        {%- set is_broken = dyetest.breaks(arguments.condition, arguments.get('allow_null', false)) -%}
    {%- elif check.test == 'has_fields' -%}
        {%- set reason = dyetest.as_list(arguments.fields) | join(' or ') ~ ' is missing' -%}
        {%- set is_broken = dyetest.absent_field(arguments.fields) ~ ' is not null' -%}
    {%- else -%}
        {{ exceptions.raise_compiler_error(
            check.name ~ ' has the action quarantine, which needs a test that evaluates each row on its own. '
            ~ 'Write it with satisfies (and no sample_fraction) or has_fields, or choose alert or halt.'
        ) }}
    {%- endif -%}
    {{ return((check.name, reason, '(' ~ (check.where or 'true') ~ ') and ' ~ is_broken)) }}
{% endmacro %}


{# `rejection` as this project is set up. #}
{% macro rejected_for(part='reason') -%}
    {{ dyetest.rejection(part, var('meter_contract'), dyetest.quarantine_checks(), dyetest.reads_landing()) }}
{%- endmacro %}


{# The tests of the source that report what the models hold back by themselves. #}
{% macro built_in_holds() %}
    {{ return(['schema', 'readable', 'future_reads', 'uniqueness', 'counters_together']) }}
{% endmacro %}


{# The team's own checks of the source whose action is quarantine. #}
{% macro quarantine_checks() %}
    {%- set checks = [] -%}
    {%- set nodes = graph.nodes.values() | list if execute and dyetest.reads_landing() else [] -%}
    {%- set tests = nodes | selectattr('attached_node', 'eq', 'model.dyetest.meter_readings') -%}
    {%- for test in tests | sort(attribute='name') -%}
        {%- set quarantines = dyetest.action_of(test) == 'quarantine' and not dyetest.is_on_probation(test) -%}
        {%- if quarantines and test.name not in dyetest.built_in_holds() -%}
            {%- set arguments = {} -%}
            {%- for name, value in test.test_metadata.kwargs.items() if name != 'model' -%}
                {%- do arguments.update({name: render(value) if value is string else value}) -%}
            {%- endfor -%}
            {%- do checks.append({
                'name': test.name, 'test': test.test_metadata.name, 'arguments': arguments, 'where': test.config.where
            }) -%}
        {%- endif -%}
    {%- endfor -%}
    {{ return(checks) }}
{% endmacro %}
