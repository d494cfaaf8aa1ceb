inputs:
  raw.visits: {skip_benign: [new_period, retention, new_entity, new_column, row_order]}
faults:
  - {name: repeated, input: raw.visits, kind: duplicate_rows, where: id = 2}
  - {name: blank_for_null, input: raw.visits, kind: set_null, column: guest name, where: id = 4}
  - {name: unread_column, input: raw.visits, kind: retype, column: seen_at, to: varchar}
