{# Fails on each row for which the condition is not true. NULL is not true, unless `allow_null` says so. #}
{% test satisfies(model, condition, allow_null=false) %}

select * from {{ model }}
where not coalesce(({{ dyetest.required('condition', condition) }}), {{ 'true' if allow_null else 'false' }})

{% endtest %}
