sources:
  - name: landing
    description: Where `dyetest load` puts a team's readings. Read when the var `meter_source` is `landing`.
    config:
      enabled: "{{ (target.profile_name == 'dyetest' and var('meter_source', 'sample') == 'landing') | as_bool }}"
    tables:
      - name: meter_readings
        description: One row per reading as it arrived, with the columns of the var `meter_contract`.
      - name: deliveries
        description: One row per loaded file. A team that fills the readings by itself needs none.
      - name: releases
        description: One row per `dyetest release` of a delivery, or of one line of it.
