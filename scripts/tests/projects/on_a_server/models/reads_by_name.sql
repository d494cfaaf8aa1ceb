select count(*) as orders from analytics.orders
