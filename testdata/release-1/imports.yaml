initial: 100
replicas: [eu, us]
network: {file: rtt.csv, decimal: point}
workload:
  - file: orders.csv
    columns: {time: When, amount: Qty, replica: Country}
    where: {Item: cake}
    map: {France: eu}
    otherwise: us
    negative: deposit
    times: day-first
    decimal: point
