name: dyetest
version: "0.1.0"
profile: dyetest
require-dbt-version: [">=1.10.0", "<2.0.0"]

flags:
  send_anonymous_usage_stats: false
  require_generic_test_arguments_property: true

clean-targets: [target]

vars:
  # `sample` reads the seed. `landing` reads the table landing.meter_readings, which your team fills.
  meter_source: sample
  required_fields: [subscriber, period, region, index, unit]

  # The day that freshness is judged on. The sample ends in December 2026. Empty means today.
  as_of: "{{ '2027-01-15' if var('meter_source') == 'sample' else '' }}"

  # What the sample is held to. The checks that use these are off on the landing table.
  expected_rows: 2400
  row_count_tolerance: 0.05
  distribution_tolerance: 0.25

# A project that installs this one as a package gets the generic tests and macros, and no warehouse.
models:
  dyetest:
    meter:
      +enabled: "{{ (target.profile_name == 'dyetest') | as_bool }}"
      +materialized: table

data_tests:
  dyetest:
    meter:
      +enabled: "{{ (target.profile_name == 'dyetest') | as_bool }}"
