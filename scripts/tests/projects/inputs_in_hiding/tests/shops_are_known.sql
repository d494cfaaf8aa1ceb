select id from {{ ref('warehouse', 'shop_names') }} except select id from {{ ref('only_for_tests') }}
