faults:
  - {name: shrinks, input: raw.loaded, kind: drop_rows, where: id = 1}
  - {name: repeats, input: raw.loaded, kind: duplicate_rows, where: id = 1}
  - {name: in_attached, input: second.items, kind: drop_rows, where: id = 1}
  - {name: in_hooked, input: hooked.parts, kind: drop_rows, where: id = 1}
