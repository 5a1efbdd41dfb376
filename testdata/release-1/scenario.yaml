version: 1
name: every key
initial: 1000
floor: -5
replicas: {a: 0, "no": 30, São Paulo: 7}
design: {name: leader, primary: "no"}
policy: {name: diffuse, every: 1s, weights: {a: 3, "no": 1}}
timeout: 1.5s
duration: 1m30s
gossip: {every: 10ms, scope: neighbours}
disk: {sync: 2ms}
network:
  jitter: 5ms
  margin: 3ms
  loss: 1%
  duplicate: 0.1%
  links:
    - {between: [a, "no"], latency: [10ms, 12ms]}
    - {between: ["no", São Paulo]}
workload:
  - {rate: 50/s, spend: 1..5}
  - {replicas: [a], rate: 3/10m, deposit: 100, from: 1s, until: 30s}
faults:
  partitions: {every: 20s, lasts: 1s..5s}
  cuts: {every: 21s, lasts: 2s}
  crashes: {every: 22s, lasts: 3s}
  pauses: {every: 23s, lasts: 4s}
  mid_transfer_crashes: {chance: 2%, lasts: 1s..3s}
  clock_jumps: {every: 24s, up_to: 6s}
  clock_drifts: {every: 25s, up_to: 6%}
  backups: {every: 26s}
  restores: {every: 27s}
  wipes: {every: 28s}
  retries: {chance: 50%, after: 0s..2s}
script:
  - {at: 0s, replica: a, spend: all, expect: served}
  - {at: 1s, replica: "no", deposit: 5}
  - {at: 2s, replica: "no", grant: 20, to: a, expect: refused}
  - {at: 3s, partition: [[a], ["no"]]}
  - {at: 4s, cut: a, to: "no"}
  - {at: 5s, heal: true}
  - {at: 6s, crash: "no", when: after-send, traffic: transfer, unsynced: torn, lasts: 1s}
  - {at: 7s, restart: "no"}
  - {at: 8s, pause: "no"}
  - {at: 9s, resume: "no"}
  - {at: 10s, backup: "no"}
  - {at: 11s, restore: "no"}
  - {at: 12s, wipe: "no"}
  - {at: 13s, retry: "no"}
  - {at: 14s, replica: a, clock_jump: -5s}
  - {at: 15s, replica: a, clock_drift: -2%}
  - {at: 16s, drop: gossip, from: "no", to: a}
  - {at: 17s, duplicate: request, from: a, to: "no", by: 5ms}
  - {at: 18s, delay: any, from: a, to: "no", by: 50ms}
  - {at: 19s, crash: a, when: after-store, unsynced: lost}
  - {at: 20s, crash: a, when: before-send, unsynced: kept}
  - {at: 21s, crash: a, when: after-answer}
  - {at: 22s, crash: a}
drain: true
expect: {max_avoidable: 2%, max_p99: 200ms, violation: rights}
