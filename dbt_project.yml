name: dyetest
version: "0.2.0"
profile: dyetest
require-dbt-version: [">=1.10.0", "<3.0.0"]

flags:
  send_anonymous_usage_stats: false
  require_generic_test_arguments_property: true
  # A test of several stages waits until all of them are selected.
  indirect_selection: buildable

clean-targets: [target]

# Spelt the second way, the path meets the package's .dbtignore, so other projects don't parse the meter models.
model-paths: ["{{ 'models' if target.profile_name == 'dyetest' else 'models/.' }}"]

vars:
  # `sample` reads the seed. `landing` reads the table landing.meter_readings, which your team fills.
  meter_source: sample

  # What a delivery must hold. The checks and `dyetest load` both read this. Raise the version when you change it.
  meter_contract:
    version: 3
    owner: metering
    columns:
      subscriber: {type: text, required: true}
      period: {type: month, required: true}
      region: {type: text, required: true}
      type: {type: text}
      index: {type: number, required: true}
      unit: {type: text, required: true}
      read_date: {type: date}
      meter_id: {type: text}
      digits: {type: integer}
      read_type: {type: text}
      multiplier: {type: number}
      read_time: {type: time}
      index_kind: {type: text}
      register: {type: text}
      read_offset: {type: text}

  # A delivery with more than this share of rejected rows is quarantined whole.
  quarantine_share: 0.5

  # Each unit that is served, with the units that convert to it. Case does not matter. Any other unit stays as it is.
  units:
    m3: {m3: 1, m³: 1, l: 0.001, litre: 0.001, litres: 0.001, liter: 0.001, liters: 0.001}
    kWh: {kwh: 1, wh: 0.001, mwh: 1000}

  # The words that `read_type` may hold, in any case. A blank is an actual read. Any other word goes to quarantine.
  read_types:
    actual: [a, act, actual read, actual reading, read, real, r, normal, regular, routine, measured, manual, amr, ami,
      smart, remote, automatic, customer, customer read, self read, c, opening, opening read, initial, first, closing,
      closing read, final, final read, install, installation, removal]
    estimated: [e, est, est., estimate, estimated read, estimated reading, system estimate, calculated, assessed]
    no_access: [noaccess, no read, not read, unread, missed, skipped, unable to read, inaccessible]

  # Reads that are more calendar months apart give no consumption. The volume between them is reported as lost.
  max_gap_months: 1

  # Doubtful reads and files are held on the landing table, and not on the sample. To choose otherwise:
  # hold_doubtful_reads: false

  # The share of meters that may be missed, stand still or change in a month without an alert, however few usually do.
  # It is 0.03 on the landing table, and 0 on the sample. To choose otherwise:
  # tolerated_share: 0.05

  # For how many months after its last read a meter still counts against coverage.
  silent_months: 3

  # `dyetest status` calls a region's month incomplete when more than this share of its meters have no read.
  max_share_missed: 0.15

  # `dyetest export` leaves out a figure that rests on fewer subscribers, since that is a household's own use.
  min_subscribers: 3

  # The day that freshness is judged on. The sample ends in December 2026. Empty means today.
  as_of: "{{ '2027-01-15' if var('meter_source') == 'sample' else '' }}"

  # What the sample is held to. The checks that use these are off on the landing table.
  expected_rows: 2400
  row_count_tolerance: 0.05
  distribution_tolerance: 0.25

# dbt 2 refuses `enabled` on a hook. It calls no macro while it parses one, so there the condition is never true.
on-run-start: "{{ config(enabled=false) if dyetest.keeps_ledger() in [false, none] }}{{ dyetest.on_run_start() }}"
on-run-end: "{{ config(enabled=false) if dyetest.keeps_ledger() in [false, none] }}{{ dyetest.on_run_end(results) }}"

# A project that installs this one as a package gets the generic tests and macros, and no warehouse.
# It gets the ledger if it sets the var dyetest_ledger.
models:
  dyetest:
    meter:
      +enabled: "{{ (target.profile_name == 'dyetest') | as_bool }}"
      +materialized: table
      +schema: "{{ ('dyetest_recheck' if var('dyetest_recheck', none) else none) | as_native }}"
    ledger:
      +materialized: view
      +schema: dyetest
      +tags: [bookkeeping]

data_tests:
  dyetest:
    meter:
      +enabled: "{{ (target.profile_name == 'dyetest') | as_bool }}"
      +store_failures: "{{ (not var('dyetest_sandbox', false) and not var('dyetest_recheck', none)) | as_bool }}"
