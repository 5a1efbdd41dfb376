initial: 60
replicas: {a: 40, b: 20, c: 0}
network:
  links:
    - {between: [a, b], latency: [10ms, 12ms]}
    - {between: [b, c], latency: 5ms}
timeout: 500ms
script:
  - {at: 1s, replica: a, spend: 3, expect: served}
  - {at: 2s, replica: a, deposit: 5, expect: served}
  - {at: 3s, duplicate: transfer, from: a, to: b, by: 5ms}
  - {at: 3s, replica: a, grant: 7, to: b, expect: served}
  - {at: 4s, drop: transfer, from: b, to: c}
  - {at: 4s, replica: c, spend: 4, expect: served}
  - {at: 5s, crash: a, when: after-store, unsynced: kept, lasts: 100ms}
  - {at: 5s, replica: a, spend: 2, expect: served}
  - {at: 5500ms, retry: a}
  - {at: 6s, crash: a, when: after-store, unsynced: lost, lasts: 100ms}
  - {at: 6s, replica: a, grant: 1, to: b, expect: served}
  - {at: 6500ms, retry: a}
  - {at: 7s, partition: [[c]]}
  - {at: 7s, cut: a, to: b}
  - {at: 7s, replica: c, spend: 1, expect: refused}
  - {at: 8s, heal: true}
  - {at: 9s, replica: b, clock_jump: -20s}
  - {at: 9s, replica: b, clock_drift: 2%}
  - {at: 9s, pause: b}
  - {at: 9100ms, replica: b, spend: 6, expect: served}
  - {at: 9200ms, resume: b}
  - {at: 10s, backup: c}
  - {at: 11s, restore: c}
  - {at: 12s, wipe: c}
