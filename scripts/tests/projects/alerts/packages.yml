packages:
  - local: "{{ env_var('DYETEST_REPOSITORY', '../../../..') }}"
