# The busiest of three regions is cut off for ten seconds, and runs dry while the others still hold stock.
version: 1
initial: 3000
replicas: [us, eu, asia]
duration: 30s
network: {latency: 60ms, jitter: 5ms}
workload:
  - {replicas: [us], rate: 40/s, spend: 1..3}
  - {replicas: [eu, asia], rate: 5/s, spend: 1..3}
script:
  - {at: 8s, partition: [[us]]}
  - {at: 18s, heal: true}
