{# The project's datasets and checks, from dbt's graph. #}

{% macro node_by_id(id) %}
    {{ return(graph.nodes.get(id) or graph.sources.get(id)) }}
{% endmacro %}


{% macro meta_of(node) %}
    {{ return(dict(node.get('meta') or {}, **(node.config.get('meta') or {}))) }}
{% endmacro %}


{% macro is_dataset(node) %}
    {%- set is_stored = node.resource_type in ['model', 'seed', 'snapshot', 'source'] and node.relation_name -%}
    {{ return(is_stored and 'bookkeeping' not in node.tags and dyetest.meta_of(node).get('ledger', true)) }}
{% endmacro %}


{# The dataset that a test judges: the one that its meta names, else the one that it stands on, else its first model. #}
{% macro dataset_of(test) %}
    {%- set named = test.config.meta.get('dataset') -%}
    {%- set parents = test.depends_on.nodes -%}
    {%- set candidates = ['model.%s.%s' % (test.package_name, named)] if named else [test.get('attached_node')] -%}
    {%- set source = (test.get('file_key_name') or '').startswith('sources.') -%}
    {%- for id in candidates + (parents | reverse | list if source else parents) if id and dyetest.node_by_id(id) -%}
        {%- if dyetest.is_dataset(dyetest.node_by_id(id)) -%}
            {{ return(dyetest.node_by_id(id)) }}
        {%- endif -%}
    {%- endfor -%}
    {{ return(none) }}
{% endmacro %}


{# dbt's own id of a test changes with its arguments, and a changed check must stay the same check. #}
{% macro assertion_id(test, dataset) %}
    {{ return(dataset.unique_id ~ '/' ~ test.name) }}
{% endmacro %}


{# All that decides what a test finds, but the code of the macros that it calls. #}
{% macro expression_of(test) %}
    {%- set generic = test.get('test_metadata') -%}
    {%- set parts = [generic.name ~ tojson(generic.kwargs, sort_keys=true) if generic else test.raw_code] -%}
    {%- for key in ['where', 'limit', 'fail_calc', 'warn_if', 'error_if'] -%}
        {%- do parts.append(key ~ ': ' ~ test.config.get(key)) -%}
    {%- endfor -%}
    {%- do parts.append('severity: ' ~ test.config.severity | lower) -%}
    {%- for name in modules.re.findall('var[(]\\s*\\\\?[\'"](\\w+)', parts[0]) | unique -%}
        {%- do parts.append(name ~ ' = ' ~ var(name, none)) -%}
    {%- endfor -%}
    {{ return(parts | join('\n') | replace('\r', '')) }}
{% endmacro %}


{% macro is_our_test(test) %}
    {{ return('dyetest' in [test.package_name, (test.get('test_metadata') or {}).get('namespace')]) }}
{% endmacro %}


{% macro sample_fraction_of(test) %}
    {%- set given = (test.get('test_metadata') or {}).get('kwargs', {}).get('sample_fraction', 1) -%}
    {{ return(render(given) | float(1) if given is string else given) }}
{% endmacro %}


{% macro assertion_version_id(test, dataset) %}
    {{ return(dyetest.assertion_id(test, dataset) ~ '@' ~ local_md5(dyetest.expression_of(test))[:12]) }}
{% endmacro %}


{% macro children_by_id() %}
    {%- set children = {} -%}
    {%- for node in graph.nodes.values() if node.resource_type in ['model', 'snapshot'] -%}
        {%- for parent in node.depends_on.nodes -%}
            {%- do children.setdefault(parent, []).append(node.unique_id) -%}
        {%- endfor -%}
    {%- endfor -%}
    {{ return(children) }}
{% endmacro %}


{# The models one hop below a node, then two, and so on. A model with paths of several lengths is in each. #}
{% macro generations_below(id, children) %}
    {%- set generations = [[id]] -%}
    {%- for _ in range(children | length) -%}
        {%- set next = [] -%}
        {%- for parent in generations[-1] -%}
            {%- do next.extend(children.get(parent, [])) -%}
        {%- endfor -%}
        {%- if not next -%}
            {%- break -%}
        {%- endif -%}
        {%- do generations.append(next | unique | sort) -%}
    {%- endfor -%}
    {{ return(generations[1:]) }}
{% endmacro %}


{# A finding goes to the owner of the place, else downstream to the first owner, else to nobody. #}
{% macro recipient_at(dataset, children) %}
    {%- for generation in [[dataset.unique_id]] + dyetest.generations_below(dataset.unique_id, children) -%}
        {%- for id in generation if dyetest.node_by_id(id).config.get('group') -%}
            {{ return(dyetest.node_by_id(id).config.group) }}
        {%- endfor -%}
    {%- endfor -%}
    {{ return(none) }}
{% endmacro %}
