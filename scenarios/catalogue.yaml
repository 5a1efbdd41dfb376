# A shop with 24 products, each a counter of its own, through an hour with partitions. The
# orders and the stock are made up; put your own files in their place.
#
#   escrowsim run catalogue.yaml
#   escrowsim run catalogue.yaml --counter mug --html mug.html
version: 1
replicas: [us, eu, asia]
network: {latency: 60ms, jitter: 5ms}
stock: {file: catalogue-stock.csv, columns: {counter: product, amount: on_hand}}
split: {us: 6, eu: 3, asia: 1} # where each product's stock starts; or even, or demand
workload:
  - file: catalogue-orders.csv
    columns: {time: time, amount: quantity, replica: region, counter: product, basket: order}
faults: # all products meet the same
  partitions: {every: 15m, lasts: 1m..5m}
