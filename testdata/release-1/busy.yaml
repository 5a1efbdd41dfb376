initial: 200
replicas: [a, b, c]
duration: 10s
timeout: 300ms
network: {topology: line}
workload:
  - {rate: 10/s, spend: 1..3, until: 20s}
faults:
  partitions: {every: 1s, lasts: 500ms..1s}
  crashes: {every: 300ms, lasts: 100ms..300ms}
disk: {sync: 20ms}
