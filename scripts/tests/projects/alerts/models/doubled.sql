select rate * {{ env_var('FACTOR', '2') }} as rate from {{ source('till', 'rates') }}
