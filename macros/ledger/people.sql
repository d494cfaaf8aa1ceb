{# What people do with the ledger through `dbt run-operation`, and what they must say for it. #}

{% macro find_check(name) %}
    {%- set found = [] -%}
    {%- for test in graph.nodes.values() if test.resource_type == 'test' and name in [test.name, test.unique_id] -%}
        {%- do found.append(test) -%}
    {%- endfor -%}
    {%- if found | length > 1 -%}
        {{ exceptions.raise_compiler_error('Several tests have that name. Choose from: ' ~ found | join(', ', 'unique_id')) }}
    {%- elif not found -%}
        {{ exceptions.raise_compiler_error(
            "Unknown test '" ~ name ~ "'. `dbt ls --resource-type test` lists them." if name else 'Name the test with `check`.'
        ) }}
    {%- elif not dyetest.dataset_of(found[0]) -%}
        {{ exceptions.raise_compiler_error(name ~ ' reads no dataset that the ledger knows, so it has no verdicts.') }}
    {%- endif -%}
    {{ return(found[0]) }}
{% endmacro %}


{# Who acts, once they have said why. #}
{% macro signed(by, reason) %}
    {%- set who = (by or env_var('USER', '') or env_var('USERNAME', '')) | string | trim -%}
    {%- if reason is not string or not reason | trim -%}
        {{ exceptions.raise_compiler_error('Give a `reason` as text. Put it in quotes if it has a colon or a brace.') }}
    {%- elif not who -%}
        {{ exceptions.raise_compiler_error('Give your name with `by`.') }}
    {%- endif -%}
    {{ return(who) }}
{% endmacro %}


{# dbt run-operation dyetest.clear_mark --args '{dataset: NAME, reason: TEXT, by: WHO, check: NAME}' #}
{% macro clear_mark(dataset=none, reason=none, by=none, check=none) %}
    {%- set by = dyetest.signed(by, reason) -%}
    {%- if not (dataset or check) -%}
        {{ exceptions.raise_compiler_error('Name the marked `dataset`, the test that marked it (`check`), or both.') }}
    {%- endif -%}
    {%- do dyetest.open_ledger() -%}
    {%- do dyetest.begin_ledger() -%}
    {%- set rows -%}
        select
            mark.mark_id, mark.window_id, mark.assertion_id, mark.dataset_id, mark.hops, mark.marked_at,
            {{ dyetest.this_run() }} as cleared_at,
            {{ dyetest.quoted(by) }} as cleared_by,
            {{ dyetest.quoted(reason) }} as cleared_because
        from {{ dyetest.ledger('suspect_mark') }} as mark
        inner join {{ dyetest.ledger('dataset') }} as dataset on mark.dataset_id = dataset.dataset_id
        inner join {{ dyetest.ledger('assertion') }} as checks on mark.assertion_id = checks.assertion_id
        where
            mark.cleared_at is null
            and {{ 'dataset.name = ' ~ dyetest.quoted(dataset) if dataset else 'true' }}
            and {{ 'checks.name = ' ~ dyetest.quoted(check) if check else 'true' }}
    {%- endset -%}
    {%- set marked = dyetest.fetch(rows) -%}
    {%- if not marked -%}
        {{ exceptions.raise_compiler_error('There is no such mark to clear. `dyetest status --details` lists the marks.') }}
    {%- endif -%}
    {%- do dyetest.write_to('suspect_mark', 'upsert', rows) -%}
    {%- do adapter.commit() -%}
    {%- do log('Marks cleared: %d.' % marked | length, info=true) -%}
{% endmacro %}


{# For `dyetest status`: the rows of each view of findings. #}
{% macro ledger_findings(views) %}
    {%- do dyetest.ledger_table('dataset') -%}
    {%- set findings = {} -%}
    {%- for view in views -%}
        {%- set node = graph.nodes['model.dyetest.' ~ view] -%}
        {%- if not adapter.get_relation(node.database, node.schema, node.alias) -%}
            {{ exceptions.raise_compiler_error(
                "The target '%s' has no view %s yet. Run `dbt build` on it first, or choose another with --target."
                % (target.name, view)
            ) }}
        {%- endif -%}
        {%- do findings.update({view: dyetest.fetch('select * from ' ~ node.relation_name)}) -%}
    {%- endfor -%}
    {{ return(findings) }}
{% endmacro %}
