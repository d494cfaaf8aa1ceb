select id, subject from {{ ref('ticket_history') }}
