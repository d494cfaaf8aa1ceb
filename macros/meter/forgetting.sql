{# Takes the subscribers and reads of every deleted period out of the ledger. Totals and counts stay. #}
{% macro forget_deleted_reads() -%}
    {%- set deleted = '(%s)' % dyetest.deleted_periods() -%}

    delete from {{ dyetest.ledger('archived_lineage') }} where from_stage not in ('dedupe', 'summary');

    -- What is left of a link says that a read of one month went into a region's total of another.
    update {{ dyetest.ledger('archived_lineage') }}
    set
        link_id = md5(link_id || {{ dyetest.to_text('random()') }}),
        from_key = null, to_key = null, subscriber = null, from_value = null
    where from_stage = 'dedupe' and subscriber is not null;

    update {{ dyetest.ledger('event_detail') }} as details
    set examples = null
    where
        event_id in (select told.event_id from {{ dyetest.ledger('event') }} as told where told.period in {{ deleted }})
        or exists (select 1 from {{ deleted }} as gone where details.examples like '%' || gone.period || '%');

    update {{ dyetest.ledger('event') }}
    set group_value = null, metric = null, message = null, observed = null, expected_low = null, expected_high = null
    where period in {{ deleted }};

    update {{ dyetest.ledger('cause') }} set group_value = null where period in {{ deleted }};

    delete from {{ dyetest.ledger('known_anomaly') }} where period in {{ deleted }};

    update {{ dyetest.ledger('verdict') }} as verdicts
    set message = null
    where exists (select 1 from {{ deleted }} as gone where verdicts.message like '% in ' || gone.period || '%')
{%- endmacro %}
