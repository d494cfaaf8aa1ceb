select * from {{ ref('good_ordrs') }} where kilos < 0
