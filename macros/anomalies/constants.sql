{#
The constants that scripts/benchmarks/anomaly_tuning.py chooses.

  errors         the margin, in typical errors
  hourly_errors  the same at the grain hour, without a strong season
  share          the most of the level that this margin takes
  bursts         the margin above, in usual bursts
  calm           how many ordinary periods in a row, at a moderately different level, close an incident
#}
{% macro anomaly_constants() %}
    {{ return({'errors': 12, 'hourly_errors': 5, 'share': 0.3, 'bursts': 3, 'calm': 2}) }}
{% endmacro %}
