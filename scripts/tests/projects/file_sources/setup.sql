copy (select range as id, range * 1.5 as price from range(20)) to 'data/prices.parquet';
copy (select range as id, 'a' as shelf from range(10)) to 'data/stock_1.csv';
copy (select range as id, 'b' as shelf from range(10, 20)) to 'data/stock_2.csv';
copy (select range as id, 'item ' || range as label from range(20)) to '../labels.csv' (delimiter ';');
copy (select range as id, 2 as rate from range(20)) to 'data/rates.csv';
create view rates as select * from 'data/rates.csv';
