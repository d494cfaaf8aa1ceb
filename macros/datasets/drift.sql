{#
The figures that moved between two profiles. `figures` has column_name, metric, value (for a share), the figure
in `baseline` and in `observed`, the rows behind each, and the column's baseline_stddev.
A figure must move by enough to matter, and by more than chance explains.
#}
{% macro drift(figures) %}

with compared as (
    select
        *,
        abs(observed - baseline) as moved,
        4 * sqrt(1.0 / greatest(baseline_rows, 1) + 1.0 / greatest(observed_rows, 1)) as chance,
        (baseline + observed) / 2 as midway
    from {{ figures }}
    where observed <> baseline
)

select
    column_name,
    metric,
    value,
    baseline,
    observed
from compared
where
    case metric
        when 'rows' then moved > 0.1 * baseline
        when 'null rate' then baseline = 0 or moved > greatest(0.01, chance * sqrt(midway * (1 - midway)))
        when 'share' then baseline = 0 or moved > greatest(0.05, chance * sqrt(midway * (1 - midway)))
        when 'mean'
            then moved > coalesce(nullif(baseline_stddev, 0) * greatest(0.25, chance), 0.05 * abs(baseline))
        when 'stddev' then moved > greatest(0.5, chance) * least(baseline, observed) + 1e-9 * midway
        -- The values of a key grow with the table and those of a code do not. Neither is drift.
        when 'distinct values'
            then
                observed > 2 * baseline * greatest(1, 1.0 * observed_rows / greatest(baseline_rows, 1))
                or 2 * observed < baseline * least(1, 1.0 * observed_rows / greatest(baseline_rows, 1))
    end

{% endmacro %}
