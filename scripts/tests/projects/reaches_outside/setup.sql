attach '../attached.duckdb';
create table attached.items as select range as id from range(10);
attach '../hooked.duckdb';
create table hooked.parts as select range as id from range(10);
