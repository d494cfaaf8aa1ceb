faults:
  - {name: nameless_shop, input: shops, kind: set_null, column: name, where: id = 1}
  - {name: view_emptied, input: raw.recent_visits, kind: empty_load}
  - {name: recent_visit_lost, input: raw.visits, kind: drop_rows, where: id = 25}
