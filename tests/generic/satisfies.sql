{#
Fails on each row for which the condition is not true. NULL is not true, unless `allow_null` says so.
With a `sample_fraction`, only about that share of the rows is evaluated, and always the same ones.
#}
{% test satisfies(model, condition, allow_null=false, sample_fraction=1) %}

select * from {{ model }}
where
    {{ dyetest.breaks(dyetest.blanks_as_null(model, condition), allow_null) }}
    {%- if sample_fraction != 1 %}
    and {{ dyetest.is_sampled(model, sample_fraction) }}
    {%- endif %}

{% endtest %}
