# The shape of each bug of shared/data/model_bugs.csv that is one small edit, as «the right SQL|the bug».
# A and B stand for two tables of the same columns. A model that starts with `+` is incremental.
log_join: select a.id, b.amount from A a join B b on a.month = b.month« and a.account_id = b.account_id|»
hubspot_join: select a.id, b.amount from A a left join B b on a.id = b.id« and a.class_id = b.class_id|»
quickbooks_join: select a.id, b.amount from A a join B b on a.account_type = b.account_type« and a.kind = b.kind|»
snowplow_join: select a.id, b.amount from A a left join B b on «a.account_id = b.account_id and |»a.id = b.id
shopify_inner: select a.id, b.kind from A a «left|inner» join B b on a.id = b.id
jira_inner: select a.id, b.kind from A a «left outer|inner» join B b using (id)
quickbooks_inner: with b as (select * from B) select a.id, b.kind from A a «LEFT JOIN|inner join» b on a.id = b.id
zendesk_deleted: select id from A where kind = 'sale'« and not coalesce(is_deleted, false)|»
jira_deleted: select id from A« where not is_deleted|»
quickbooks_closed: select id from A where «is_active and |»account_type = 'receivable'
jira_filtered_step: with kept as (select * from A« where amount > 0|») select id from kept
zendesk_touches: select id, case when touches > 0« and touches != 2|» then 'multi' else 'few' end as label from A
netsuite_negated: select id from A where «not |»is_deleted
zendesk_statuses: select id from A where kind in ('hold'«, 'on-hold'|»)
zendesk_roles: select id, kind = «'agent'|'Agent'» as is_agent from A
shopify_kinds: select id from A where «lower(kind)|kind» = 'sale'
shopify_lifetime: select a.id, a.amount + «coalesce(b.amount, 0)|b.amount» as lifetime from A a left join B b on a.id = b.id
quickbooks_class: select a.id from A a join B b on a.id = b.id and «coalesce(a.class_id, 0)|a.class_id» = coalesce(b.class_id, 0)
quickbooks_opening: select id, «coalesce(lag(amount) over (order by id), 0)|lag(amount) over (order by id)» as opening from A
quickbooks_division: select id, amount / «nullif(total_amount, 0)|total_amount» as share from A
quickbooks_fallbacks: select id, coalesce(«class_id, account_id|account_id, class_id», 0) as booked_to from A
quickbooks_running: select id, sum(amount) over (partition by account_id«, class_id|» order by id) as balance from A
zendesk_filled: select id, max(kind) over (partition by «account_id, |»month) as filled from A
zendesk_policies: select id, sum(touches) over (partition by account_id«, kind|», month order by id) as minutes from A
zendesk_comments: select id, lag(kind) over (partition by account_id order by created_at«, id|») as previous from A
jira_sprint: select id, row_number() over (partition by account_id order by «started_at|created_at» desc) as n from A
stripe_latest: select account_id, «max|min»(created_at) as latest from A group by 1
zendesk_elapsed: select account_id, «max|sum»(touches) as elapsed from A group by 1
jira_estimates: select month, sum(«|distinct »amount) as estimate from A group by 1
tuva_months: select «distinct |»account_id, month from A
shopify_ids: select kind, string_agg(«distinct |»account_type, ', ') as types from A group by 1
quickbooks_expenses: select id from A where «account_class|account_type» = 'expense'
zendesk_range: select a.id from A a join B b on a.id = b.id and «a.started_at|a.created_at» < b.synced_at
quickbooks_credits: select id, «case when is_deleted then -amount else amount end|(amount)» as signed from A
stripe_cents: select month, sum(amount)«| / 100.0» as revenue from A group by 1
zendesk_offset: select id, touches« - offset_minutes|» as in_utc from A
zendesk_precision: select id from A where «{{ dbt.date_trunc('second', 'created_at') }}|created_at» >= started_at
zendesk_days: select id from A where «cast(created_at as date)|created_at» < cast(started_at as date)
log_boundary: +select id, created_at from A {% if is_incremental() %} where created_at «>|>=» (select max(created_at) from {{ this }}) {% endif %}
jira_margin: +select id, created_at from A {% if is_incremental() %} where created_at > (select {{ dbt.dateadd('day', «-|»1, 'max(created_at)') }} from {{ this }}) {% endif %}
netsuite_watermark: +select a.id, a.synced_at, b.synced_at as header_at from A a join B b on a.id = b.id {% if is_incremental() %} where «a|b».synced_at > (select max(synced_at) from {{ this }}) {% endif %}
jira_weeks: +select id, created_at, started_at from A {% if is_incremental() %} where «started_at|created_at» >= (select max(started_at) from {{ this }}) {% endif %}
spellbook_key: "+{{ config(unique_key=['id'«, 'month'|»]) }} select id, month from A"
