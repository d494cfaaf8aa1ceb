copy (select i as id, i % 7 + 1 as qty, i as unread from range(1, 30001) t(i)) to 'long.csv' (header);
copy (
    select i as id, strftime(date '2026-01-01' + i::int, '%d.%m.%Y') as day, i || ',5' as price, 'shop ' || i as shop
    from range(1, 21) t(i)
) to 'german.csv' (header, delimiter ';');
