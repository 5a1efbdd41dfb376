# An API allows 600 calls in each minute, and one region is cut off for two and a half minutes.
# Each minute starts afresh with no coordination, also during the outage.
#
#   escrowsim report quota.yaml
#   escrowsim run quota.yaml --period 3 --html minute-3.html
version: 1
initial: 600
period: 1m # what is left then expires
replicas: [us, eu, asia]
split: {us: 2, eu: 1, asia: 1} # each period's first budgets; or even, or demand
duration: 6m
timeout: 500ms
network: {latency: 60ms, jitter: 5ms}
workload:
  - {replicas: [us], rate: 7/s, spend: 1}
  - {replicas: [eu, asia], rate: 2/s, spend: 1}
script:
  - {at: 90s, partition: [[us]]}
  - {at: 4m, heal: true}
