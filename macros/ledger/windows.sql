{# Since when data was wrong, and what was built from it meanwhile. #}

{#
Rows in quarantine reached nobody, and a table that is stale, not yet filled or short of a few rows is not wrong: none
opens a window. Nor does an alert that another test explains.
#}
{% macro record_windows() %}
    {%- set rows -%}
        with first_failures as (
            select version_id, assertion_id, min(judged_at) as judged_at
            from {{ dyetest.ledger('verdict') }}
            where outcome = 'fail'
            group by version_id, assertion_id
        ),

        judged as (
            select
                standing.assertion_id,
                versions.dataset_id,
                versions.version_id,
                versions.version_number,
                standing.outcome = 'fail' as has_failed,
                first_failures.judged_at,
                count(case when standing.outcome <> 'fail' then 1 end) over (
                    partition by standing.assertion_id order by versions.version_number
                ) as passes
            from {{ dyetest.standing_verdicts(dyetest.ledger('verdict')) }} as standing
            inner join {{ dyetest.ledger('dataset_version') }} as versions on standing.version_id = versions.version_id
            inner join {{ dyetest.ledger('assertion') }} as checks on standing.assertion_id = checks.assertion_id
            left join first_failures
                on standing.version_id = first_failures.version_id and standing.assertion_id = first_failures.assertion_id
            where
                standing.outcome <> 'error'
                and checks.action <> 'quarantine'
                and checks.dimension is distinct from 'timeliness'
                and (checks.dimension is distinct from 'completeness' or standing.action_taken is distinct from 'alert')
                and coalesce(standing.message not like 'Explained by %', true)
                and not (versions.version_number = 1 and versions.row_count = 0)
        ),

        -- A window is named after the version in which it was discovered, which a recheck does not move.
        runs as (
            select
                *,
                min(version_number) over (partition by assertion_id, passes) as first_number,
                row_number() over (partition by assertion_id, passes order by judged_at, version_number) as discovery
            from judged
            where has_failed
        ),

        found as (
            select
                runs.assertion_id || '@' || {{ dyetest.to_text('runs.version_number') }} as window_id,
                runs.assertion_id,
                runs.dataset_id,
                runs.dataset_id || '@' || {{ dyetest.to_text('runs.first_number') }} as first_failing_version_id,
                mended.version_id as first_passing_version_id,
                runs.judged_at as discovered_at
            from runs
            left join judged as mended
                on runs.assertion_id = mended.assertion_id and runs.passes + 1 = mended.passes and not mended.has_failed
            where runs.discovery = 1
        )

        select * from found
        union all
        -- Rows that are mended in place, or a rule that is loosened, make the failing version itself pass.
        select
            known.window_id, known.assertion_id, known.dataset_id, known.first_failing_version_id,
            known.first_failing_version_id as first_passing_version_id, known.discovered_at
        from {{ dyetest.ledger('corruption_window') }} as known
        inner join judged
            on known.assertion_id = judged.assertion_id and known.first_failing_version_id = judged.version_id
        where not judged.has_failed and known.window_id not in (select found.window_id from found)
        union all
        -- Release 0.1.0 opened windows for missing rows too. They stay on record, closed.
        select
            known.window_id, known.assertion_id, known.dataset_id, known.first_failing_version_id,
            coalesce(known.first_passing_version_id, latest.version_id) as first_passing_version_id, known.discovered_at
        from {{ dyetest.ledger('corruption_window') }} as known
        inner join {{ dyetest.latest_versions(dyetest.ledger('dataset_version')) }} as latest
            on known.dataset_id = latest.dataset_id
        left join judged
            on known.assertion_id = judged.assertion_id and known.first_failing_version_id = judged.version_id
        where
            judged.version_id is null
            and known.window_id not in (select found.window_id from found)
            and known.assertion_id in (
                select checks.assertion_id from {{ dyetest.ledger('assertion') }} as checks
                where checks.dimension = 'completeness'
            )
    {%- endset -%}
    {%- do dyetest.write_to('corruption_window', 'replace', rows) -%}
{% endmacro %}


{% macro window_spans() -%}
    (
        select
            windows.*,
            failing.committed_at as opened_at,
            passing.committed_at as closed_at
        from {{ dyetest.ledger('corruption_window') }} as windows
        inner join {{ dyetest.ledger('dataset_version') }} as failing on windows.first_failing_version_id = failing.version_id
        left join {{ dyetest.ledger('dataset_version') }} as passing on windows.first_passing_version_id = passing.version_id
    )
{%- endmacro %}


{% macro is_inside(time) -%}
    {{ time }} >= spans.opened_at and coalesce({{ time }} < spans.closed_at, true)
{%- endmacro %}


{# Hops count the longest path, as lags do. #}
{% macro record_marks(children) %}
    {%- set paths = {} -%}
    {%- for origin in dyetest.fetch('select distinct dataset_id from ' ~ dyetest.ledger('corruption_window')) -%}
        {%- for generation in dyetest.generations_below(origin.dataset_id, children) -%}
            {%- set hops = loop.index -%}
            {%- for id in generation -%}
                {%- set path = {'origin': origin.dataset_id, 'reached': id, 'hops': hops} -%}
                {%- do paths.update({(origin.dataset_id, id): path}) -%}
            {%- endfor -%}
        {%- endfor -%}
    {%- endfor -%}
    {%- set rows -%}
        with paths as (
            {{ dyetest.rows_as_select({'origin': 'string', 'reached': 'string', 'hops': 'bigint'}, paths.values() | list) }}
        ),

        builds as (
            select dataset_id, committed_at as built_at from {{ dyetest.ledger('dataset_version') }}
            union
            select dataset_id, built_at from {{ dyetest.ledger('dataset') }}
        )

        select distinct
            md5(spans.window_id || paths.reached) as mark_id,
            spans.window_id,
            spans.assertion_id,
            paths.reached as dataset_id,
            paths.hops,
            {{ dyetest.this_run() }} as marked_at,
            null as cleared_at,
            null as cleared_by,
            null as cleared_because
        from {{ dyetest.window_spans() }} as spans
        inner join paths on spans.dataset_id = paths.origin
        inner join builds on paths.reached = builds.dataset_id
        where {{ dyetest.is_inside('builds.built_at') }}
    {%- endset -%}
    {%- if paths -%}
        {%- do dyetest.write_to('suspect_mark', 'append', rows) -%}
    {%- endif -%}
{% endmacro %}
