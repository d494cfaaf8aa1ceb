inputs:
  raw.orders: {skip_benign: [new_period, retention, new_entity, new_column]}
  raw.stores: {skip_benign: [new_entity, new_column, row_order]}
  raw.customers: {skip_benign: [new_entity, new_column, row_order]}

faults:
  - {name: spaces, input: raw.customers, kind: add_whitespace, column: name}
  - {name: one_order, input: raw.orders, kind: drop_rows, where: id = 0}
  - {name: cents, input: raw.orders, kind: scale, column: amount, factor: 100, where: id >= 1438}
  - {name: negative, input: raw.orders, kind: flip_sign, column: amount, where: id = 7}
  - {name: lost_month, input: raw.orders, kind: drop_period, where: "month(ordered_on) = 6"}
  - {name: twice, input: raw.orders, kind: duplicate_rows, where: "month(ordered_on) = 6"}
  - {name: no_status, input: raw.orders, kind: set_null, column: status, where: "month(ordered_on) = 6"}
  - {name: renumbered, input: raw.orders, kind: sql, sql: "update input set id = 5000", where: id = 0}
  - {name: unread, input: raw.stores, kind: scale, column: tax_rate, factor: 100}
  - {name: broken_join, input: raw.stores, kind: orphan, column: id, where: id = 2}
  - name: cancels_out
    input: raw.orders
    kind: sql
    sql: update input set amount = amount + case when id % 2 = 0 then 9 else -9 end
    where: id < 100
