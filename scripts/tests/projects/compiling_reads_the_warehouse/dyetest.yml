faults:
  - {name: weight_renamed, input: raw.events, kind: rename_column, column: weight, to: mass}
  - {name: third_kind, input: raw.events, kind: new_category, column: kind, value: buy, where: id = 3}
  - {name: another_third_kind, input: raw.events, kind: new_category, column: kind, value: sell, where: id = 3}
  - {name: one_lost, input: raw.events, kind: drop_rows, where: id = 3}
  - {name: id_renamed, input: raw.events, kind: rename_column, column: id, to: number}
  - {name: unread_column, input: raw.events, kind: set_null, column: day}
  - {name: no_such_rows, input: raw.events, kind: drop_rows, where: id < 0}
