# Three regions sell from one stock, with comments on how to make it your own.
# After an edit, `escrowsim check FILE` shows what was read, or every mistake.
version: 1

# The counter: stock, a balance or a quota. It must never fall below the floor.
initial: 5_000
floor: 0

# Where it is spent. A list splits it evenly; {us: 3_000, eu: 1_500, asia: 500} gives budgets.
replicas: [us, eu, asia]

policy: on-demand # a replica that is short asks the others; with static, budget never moves
timeout: 2s       # a spend is answered within this
duration: 60s     # with a file of orders, leave this out to run them all

network:
  latency: 40ms   # one way, between any two replicas
  jitter: 5ms
  loss: 0.5%
  # Your own latencies: a table of round trips in ms, or a map in GraphML or DOT.
  # Each replica must be a label in it, or a word of one.
  # file: rtt.csv

workload:
  # Random arrivals, at this rate at each of the replicas listed.
  - {replicas: [us], rate: 20/s, spend: 1..4}
  - {replicas: [eu, asia], rate: 5/s, spend: 1..4}
  # Your own orders, in place of the two lines above: a table with one in each row.
  # - file: orders.csv
  #   columns: {time: Date, amount: Quantity, replica: Country}
  #   map: {United States: us, Japan: asia}
  #   otherwise: eu
  #   negative: deposit # a return puts units back

# Faults that strike at random. Each seed draws other times.
faults:
  partitions: {every: 20s, lasts: 1s..5s}
  crashes: {every: 30s, lasts: 1s..3s}

# Steps at fixed times. Here us is cut off just when it has sold its own share.
script:
  - {at: 35s, partition: [[us]]}
  - {at: 40s, heal: true}

# To fail a run that loses too many sales, or that answers too slowly:
# expect: {max_lost: 20%, max_answer_p99: 2s}
