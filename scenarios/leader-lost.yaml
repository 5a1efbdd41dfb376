# The region that sells most is lost for good, and its clients go to the next one.
# The stock sells out, so any unit that was set aside in that region is a sale lost:
# the case for consensus on every order.
#
#   escrowsim report scenarios/leader-lost.yaml
version: 1
initial: 3000
replicas: [east, west, europe]
duration: 1m
network: {latency: 35ms, jitter: 5ms}
workload: # 120% of the stock
  - {replicas: [east], rate: 4/s, spend: 1..19}
  - {replicas: [west, europe], rate: 1/s, spend: 1..19}
clients: {retries: 3, failover: nearest}
script:
  - {at: 10s, lose: east}
