{#
The constants that scripts/benchmarks/anomaly_tuning.py chooses.

  errors  the margin in typical errors...
  share   ...up to this share of the level
  bursts  the margin above, in usual bursts
  calm    how many ordinary periods in a row, at a moderately different level, close an incident
#}
{% macro anomaly_constants() %}
    {{ return({'errors': 12, 'share': 0.3, 'bursts': 2, 'calm': 3}) }}
{% endmacro %}
