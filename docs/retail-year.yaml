# A year of one product's orders at a British online shop, under a cloud's incidents.
# The data is not shipped: put two files beside this one.
# - online-retail-sku22423.csv: the rows of stock code 22423 in UCI "Online Retail"
#   (Chen, Sain, Guo, 2012).
# - gcp-incidents-2022.csv: Google Cloud's status reports, as gathered by AtLarge Research.
#
# The shop had one site. The regions and the stock are assumed, and so is that an incident,
# of whatever service and severity, cuts its regions off. None is a measured partition.
version: 1
initial: 12_000 # with the returns, a little less than the year's demand
replicas: [london, belgium, frankfurt]
network: {latency: 6ms, jitter: 2ms}
workload:
  - file: online-retail-sku22423.csv
    columns: {time: InvoiceDate, amount: Quantity, replica: Country}
    map: {United Kingdom: london, EIRE: london, Germany: frankfurt}
    otherwise: belgium
    negative: deposit
faults:
  outages:
    - file: gcp-incidents-2022.csv
      columns: {start: start, end: end, replica: regions}
      map: {europe-west2: london, europe-west1: belgium, europe-west3: frankfurt}
