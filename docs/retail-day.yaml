# A morning's orders for 1,072 products at a British online shop, with 20 of each in stock.
# The data is not shipped: put online-retail-2011-12-09.csv beside this file. It is the rows of
# that day in UCI "Online Retail" (Chen, Sain, Guo, 2012).
#
# The shop had one site. The regions, the stock and the outages are assumed.
version: 1
initial: 20
replicas: [london, paris, frankfurt, virginia]
network:
  jitter: 2ms
  links:
    - {between: [london, paris], latency: 5ms}
    - {between: [london, frankfurt], latency: 8ms}
    - {between: [paris, frankfurt], latency: 5ms}
    - {between: [virginia, london], latency: 38ms}
    - {between: [virginia, paris], latency: 41ms}
    - {between: [virginia, frankfurt], latency: 46ms}
workload:
  - file: online-retail-2011-12-09.csv
    columns: {time: InvoiceDate, amount: Quantity, replica: Country, counter: StockCode, basket: InvoiceNo}
    map: {United Kingdom: london, France: paris, Germany: frankfurt}
    otherwise: virginia
    negative: skip
faults:
  partitions: {every: 30m, lasts: 1m..10m}
  crashes: {every: 1h, lasts: 10s..2m}
