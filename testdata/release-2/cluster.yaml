# Every member reads this file. docs/escrowd.md lists its keys.
version: 1
cluster: shop
secret_file: mesh.key   # encrypts what members send each other; whoever has it can make budget
token_file: api.token   # the bearer token that requests need
policy: diffuse         # when budget moves, as in a scenario
timeout: 2s             # the longest that a spend waits for budget
members:                # a member keeps its name and its slot for good
  - {name: us, slot: 0, mesh: "127.0.0.1:27001", http: "127.0.0.1:28001"}
  - {name: eu, slot: 1, mesh: "127.0.0.1:27002", http: "127.0.0.1:28002"}
  - {name: asia, slot: 2, mesh: "127.0.0.1:27003", http: "127.0.0.1:28003"}
