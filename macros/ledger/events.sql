{#
What people are told: one event when a cause begins, and one when it ends. A cause is told again only if its action
changes, or if it has an anomaly that is not next to one that was told. `subjects` are what this command ran.
#}
{% macro record_events(subjects) %}
    {%- do dyetest.stage_findings(subjects) -%}
    {%- do dyetest.run('create or replace temporary view dyetest_causes as ' ~ dyetest.changed_causes()) -%}
    {#- In this order, a build that is killed between two writes repeats an event, and never loses one. -#}
    {%- for table in ['event_detail', 'event'] -%}
        {%- do dyetest.write_to(table, 'append', 'select * from dyetest_causes where is_news') -%}
    {%- endfor -%}
    {%- do dyetest.write_to('cause', 'upsert', 'select * from dyetest_causes') -%}
    {%- set anomalies -%}
        select anomaly_id, cause_id, series, period, step from dyetest_findings where series is not null
        union
        select anomaly_id, cause_id, series, period, step from {{ dyetest.ledger('known_anomaly') }}
        where cause_id in (select causes.cause_id from {{ dyetest.ledger('cause') }} as causes where causes.is_open)
    {%- endset -%}
    {%- do dyetest.write_to('known_anomaly', 'replace', anomalies) -%}
{% endmacro %}


{% macro changed_causes() -%}
    with passes as (
        select assertion_id as subject_id, max(judged_at) as passed_at
        from {{ dyetest.ledger('verdict') }}
        where outcome in ('pass', 'sample_pass') and not retroactive
        group by assertion_id
        union all
        select dataset_id as subject_id, built_at as passed_at from {{ dyetest.ledger('dataset') }}
    ),

    -- Release 0.1.0 kept no causes. What it told of a failure that has lasted since is not told again.
    inherited as (
        select found.ordinal, max(told.event_id) as event_id
        from dyetest_findings as found
        inner join dyetest_subjects as subjects on found.subject_id = subjects.subject_id
        inner join {{ dyetest.ledger('event') }} as told
            on subjects.dataset = told.dataset and subjects.action = told.action
        left join {{ dyetest.ledger('event_detail') }} as details on told.event_id = details.event_id
        left join passes on found.subject_id = passes.subject_id
        where
            details.event_id is null
            and coalesce(told.recorded_at > passes.passed_at, true)
            and told.check_name is not distinct from subjects.check_name
            and told.period is not distinct from found.period
            and (told.kind = 'error') = (found.kind = 'error')
            and (told.group_value is null or told.group_value = found.group_value)
            and (found.cause is null or told.message = found.message)
        group by found.ordinal
    ),

    continued as (
        select distinct found.ordinal
        from dyetest_findings as found
        inner join {{ dyetest.ledger('known_anomaly') }} as known on found.cause_id = known.cause_id
        where
            (known.period is not distinct from found.period and known.series in (found.series, '(many)'))
            or (known.series = found.series and found.step = known.step + 1)
    ),

    compared as (
        select
            found.*,
            subjects.check_name, subjects.dataset, subjects.owner, subjects.action,
            coalesce(known.event_id, inherited.event_id) as last_event_id,
            coalesce(known.event_count, 0) as events_before,
            case
                when known.cause_id is null then inherited.ordinal is null
                when not known.is_open or known.action <> subjects.action then true
                else found.series is not null and continued.ordinal is null
            end as is_news
        from dyetest_findings as found
        inner join dyetest_subjects as subjects on found.subject_id = subjects.subject_id
        left join {{ dyetest.ledger('cause') }} as known on found.cause_id = known.cause_id
        left join inherited on found.ordinal = inherited.ordinal
        left join continued on found.ordinal = continued.ordinal
    ),

    ranked as (
        select
            *,
            row_number() over news_first as place,
            concat_ws(chr(10), example, lead(example) over news_first, lead(example, 2) over news_first) as examples
        from compared
        window news_first as (partition by cause_id order by is_news desc, ordinal)
    ),

    retired as (
        select assertion_id as subject_id from {{ dyetest.ledger('assertion') }} where status = 'retired'
        union all
        select dataset_id as subject_id from {{ dyetest.ledger('dataset') }} where is_retired
    ),

    changes as (
        select
            cause_id, subject_id, cause, check_name, dataset, owner, last_event_id, events_before, is_news,
            kind, action, period, group_value, metric, observed, expected_low, expected_high, score, message,
            row_count, examples
        from ranked
        where place = 1 and (is_news or cause_id not in (select known.cause_id from {{ dyetest.ledger('cause') }} as known))
        union all
        -- What was skipped, or could not run, or lists only some of its rows, is not known to have ended.
        select
            known.cause_id, known.subject_id, known.cause, known.check_name, known.dataset, known.owner,
            known.event_id as last_event_id, known.event_count as events_before, true as is_news,
            'resolved' as kind, null as action, known.period, known.group_value, null as metric,
            null as observed, null as expected_low, null as expected_high, null as score,
            case
                when subjects.subject_id is null then 'It is no longer in the project.'
                when known.kind = 'error' then 'It runs again.'
                when known.cause is not null then 'The test no longer finds this.'
                else 'The test passes again.'
            end as message,
            null as row_count, null as examples
        from {{ dyetest.ledger('cause') }} as known
        left join dyetest_subjects as subjects on known.subject_id = subjects.subject_id
        where
            known.is_open
            and known.cause_id not in (select found.cause_id from dyetest_findings as found)
            and (
                subjects.shows_all
                or (known.kind = 'error' and subjects.subject_id is not null)
                or known.subject_id in (select retired.subject_id from retired)
            )
    )

    select
        *,
        case
            when is_news then md5(concat_ws('|', cause_id, {{ dyetest.to_text('events_before') }}, kind, action))
            else last_event_id
        end as event_id,
        events_before + 1 as event_count,
        kind <> 'resolved' as is_open,
        case when kind = 'resolved' then last_event_id end as resolves,
        {{ dyetest.this_run() }} as recorded_at
    from changes
{%- endmacro %}
