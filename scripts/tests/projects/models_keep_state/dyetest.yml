faults:
  - {name: old_rows, input: raw.updates, kind: scale, column: balance, factor: 100, where: day = '2025-01-02'}
  - {name: padded_key, input: raw.updates, kind: reformat_key, column: account, to: padded, where: day = '2025-01-04' and account = '42'}
