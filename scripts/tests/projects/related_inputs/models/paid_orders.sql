{{ config(materialized='ephemeral') }}
select orders.*, payments.amount from {{ ref('orders') }} as orders left join {{ ref('payments') }} as payments using (order_id)
