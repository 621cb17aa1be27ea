format_version: 2
environment: supplymind
history:
  file: orders.csv
  where: {status: shipped}
  net_returns: true
