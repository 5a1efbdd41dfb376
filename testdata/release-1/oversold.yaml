initial: 10
replicas: [a, b]
design: optimistic
script:
  - {at: 0s, partition: [[a]]}
  - {at: 1s, replica: a, spend: 10}
  - {at: 1s, replica: b, spend: 10}
  - {at: 2s, replica: b, spend: 10, expect: served}
  - {at: 3s, drop: transfer, from: a, to: b}
