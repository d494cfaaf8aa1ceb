{{ config(post_hook="{% if not var('dyetest_sandbox', false) %} select error('a hook ran') {% endif %}") }}
-- Fails to compile unless the harness pins the day: {{ var('dyetest_today') }}
select * from {{ ref('tolerant') }}
