format_version: 1
environment: supplymind
history:
  file: commandes.csv
  columns: {units: Qté}
