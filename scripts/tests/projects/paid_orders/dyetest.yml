faults:
  - {name: lost_payments, input: raw.payments, kind: drop_rows, where: id >= 330}
  - {name: orders_twice, input: raw.orders, kind: duplicate_rows, where: id >= 330}
