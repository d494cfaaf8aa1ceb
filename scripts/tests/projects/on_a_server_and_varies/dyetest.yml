inputs:
  raw.readings: {skip_benign: [new_period, retention, new_entity, new_column, row_order]}
  raw.tickets: {skip_benign: [new_period, retention, new_entity, new_column, row_order]}
  raw.visits: {skip_benign: [new_period, retention, new_entity, new_column, row_order]}

faults:
  - {name: one_cent, input: raw.readings, kind: set_default, column: amount, value: 15.01, where: id = 5}
  - {name: tie_nudged, input: raw.readings, kind: set_default, column: amount, value: 70.5, where: id = 600}
  - {name: unread, input: raw.readings, kind: set_null, column: remark}
  - {name: all_prices, input: raw.tickets, kind: scale, column: price, factor: 100}
  - {name: undrawn_column, input: raw.tickets, kind: set_null, column: remark}
  - {name: trimmed_away, input: raw.visits, kind: add_whitespace, column: gate}
  - {name: an_hour_early, input: raw.visits, kind: shift_time, column: came_at, hours: -1, where: id = 3}
