# Shoppers put the last 500 of a product in their carts, and most give them back. A hold that
# is released can be sold again; one that was refused gives nothing back.
#
#   escrowsim report cart.yaml
version: 1
initial: 500
replicas: [us, eu, asia]
duration: 30m
network: {latency: 60ms, jitter: 5ms}
workload:
  - {replicas: [us], rate: 20/m, spend: 1..3, hold: {lasts: 1m..10m, released: 70%}}
  - {replicas: [eu, asia], rate: 5/m, spend: 1..3, hold: {lasts: 1m..10m, released: 70%}}
faults:
  partitions: {every: 10m, lasts: 30s..2m}
  crashes: {every: 10m, lasts: 5s..30s}
