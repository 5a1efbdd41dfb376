# Breaks floor under any seed:
# initial 1 + deposits 0 − served 2 = -1, below the floor of 0
version: 1
name: leader-async-floor
initial: 1
replicas: {a: 0, b: 1}
design: leader-async
script:
  - {at: 0s, replica: b, spend: 1}
  - {at: 0s, replica: a, spend: 1}
  - {at: 0s, partition: [[a], [b]]}
