faults:
  - {name: nameless_shop, input: shops, kind: set_null, column: name, where: id = 1}
  - {name: recent_visit_lost, input: raw.visits, kind: drop_rows, where: id = 25}
