format_version: 3
environment: supplymind
history:
  file: ../format_2/days.csv
  accept: gaps
  drop_duplicates: false
rounds: 2
