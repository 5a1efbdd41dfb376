initial: 10
replicas: {a: 0, b: 10}
script:
  - {at: 1s, replica: a, spend: 4}
