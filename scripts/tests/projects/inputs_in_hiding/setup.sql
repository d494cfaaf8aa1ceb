attach '../elsewhere.duckdb';
create table elsewhere.visits as select range as id, range % 3 as shop_id from range(30);
create view elsewhere.recent_visits as select * from elsewhere.main.visits where id >= 20;
create table elsewhere.unused as select 1 as id;
create table elsewhere.extras as select range as id from range(5);
