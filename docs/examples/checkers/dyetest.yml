# From the repository's root, after `make checkers`: dyetest run --config docs/examples/checkers/dyetest.yml
suites: [standard]
served: [rpt_region_mean]

checkers:
  - name: soda
    soda: docs/examples/checkers/readings_contract.yml
    python: .venv-checkers/bin/python
  - name: gx
    gx: {fct_consumption: docs/examples/checkers/consumption_suite.json}
    python: .venv-checkers/bin/python

faults:
  - {name: duplicated, input: meter_readings, kind: duplicate_rows, where: period = '2026-07' and subscriber <= 'A060'}
  - {name: unit_changed, input: meter_readings, kind: scale, column: index, factor: 1000, where: period = '2026-07'}
