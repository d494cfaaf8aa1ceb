faults:
  - {name: hangs, input: raw.events, kind: scale, column: weight, factor: 1000000000000}
  - {name: unread_column, input: raw.events, kind: shift_time, column: day, hours: 24}
  - {name: stable_column, input: raw.events, kind: respell, column: kind, where: id = 1}
