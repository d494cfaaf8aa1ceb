{{ config(materialized='table') }}
select name from main.shop_names
