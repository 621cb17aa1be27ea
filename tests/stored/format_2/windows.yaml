format_version: 2
environment: supplymind
history: days.csv
rounds: 2
windows: true
