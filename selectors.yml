selectors:
  - name: standard
    description: The seven checks.
    definition: {method: tag, value: standard}

  - name: flawed
    description: Four checks that look thorough, and are blind to periods, volumes and values.
    definition: {method: tag, value: flawed}

  - name: hardened
    description: Checks that learn from earlier months, and so need no constants and no approved answer.
    definition: {method: tag, value: hardened}

  - name: bookkeeping
    description: Views that explain the stages, and that nobody is served from.
    definition: {method: tag, value: bookkeeping, indirect_selection: empty}
