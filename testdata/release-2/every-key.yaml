version: 1
cluster: shop
secret_file: mesh.key
token_file: api.token
policy: {name: diffuse, weights: {eu: 3}}
timeout: 3s
gossip: {every: 50ms}
network:
  latency: 10ms
  jitter: 2ms
  links:
    - {between: [us, eu], latency: 35ms}
disk: {sync: 2ms}
peer_wait: forever
key_lifetime: 2d
limits: {counters: 5000, waiting: 100, connections: 200}
members:
  - {name: us, slot: 0, mesh: "127.0.0.1:27001", http: "127.0.0.1:28001"}
  - {name: eu, slot: 5, mesh: "127.0.0.1:27002", http: "127.0.0.1:28002"}
