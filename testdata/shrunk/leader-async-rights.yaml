# Breaks rights under any seed:
# served 0 + spendable 3 (a 1, b 2) = 3, but budgets 1 + deposits 1 = 2
version: 1
name: leader-async-rights
initial: 1
replicas: {a: 0, b: 1}
design: leader-async
script:
  - {at: 0s, partition: [[a], [b]]}
  - {at: 0s, replica: b, deposit: 1}
