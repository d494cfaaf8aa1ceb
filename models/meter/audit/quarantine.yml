models:
  - name: quarantine
    description: One row per reading that is held back now, by the screen or as doubtful, and per read at which a counter restarted.
    columns:
      - name: check_name
        description: The first test that the row fails.
      - name: unreadable
        description: The values that could not be read, as they came, in JSON.
