# Breaks rights under any seed:
# served 1 + spendable 1 (c 1) = 2, but budgets 1 + deposits 0 = 1
version: 1
name: send-before-sync-rights
initial: 1
replicas: [c, d]
design: send-before-sync
script:
  - {at: 0s, crash: c, when: after-send, traffic: transfer, unsynced: lost}
  - {at: 0s, replica: d, spend: 1}
