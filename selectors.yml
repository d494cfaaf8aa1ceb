selectors:
  - name: standard
    description: The seven tests.
    definition: {method: tag, value: standard}

  - name: flawed
    description: Four tests that look thorough, and are blind to periods, volumes and values.
    definition: {method: tag, value: flawed}

  - name: hardened
    description: Tests that learn from earlier months, and so need no constants and no approved answer.
    definition: {method: tag, value: hardened}

  - name: bookkeeping
    description: Views that explain the stages, and that no report reads.
    definition: {method: tag, value: bookkeeping, indirect_selection: empty}
