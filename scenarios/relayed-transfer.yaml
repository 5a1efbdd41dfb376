# Budget reaches a replica by way of another. a has no link to c, so b fetches for it.
#
#   escrowsim explore relayed-transfer.yaml --faults 2
version: 1
initial: 30
replicas: {a: 0, b: 0, c: 30}
network: {topology: line}
script:
  - {at: 1s, replica: a, spend: 20, expect: served}
