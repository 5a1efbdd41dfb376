# A quota must answer sooner than a message can cross an ocean and return, and one
# region is lost. The case for leases: spends are local, and little is held in any one place.
#
#   escrowsim report scenarios/api-quota.yaml
version: 1
initial: 2500
replicas: [america, europe, asia]
duration: 30s
timeout: 100ms
network: {latency: 70ms, jitter: 5ms}
workload: # 90% of the quota
  - {rate: 25/s, spend: 1}
clients: {retries: 1, backoff: 10ms, failover: nearest}
script:
  - {at: 5s, lose: america}
