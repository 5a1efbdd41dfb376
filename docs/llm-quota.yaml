# An hour of requests to a language model, under a limit of 400,000 tokens in each minute.
# The data is not shipped: put AzureLLMInferenceTrace_code.csv beside this file. It is from
# Microsoft's AzurePublicDataset (Patel et al., "Splitwise", ISCA 2024).
#
# The trace names no region. The regions, their shares, the limit and the outages are assumed.
version: 1
initial: 400_000
period: 1m
replicas: [virginia, oregon, ireland, tokyo]
network: {latency: 50ms, jitter: 5ms}
workload:
  - file: AzureLLMInferenceTrace_code.csv
    columns: {time: TIMESTAMP, amount: [ContextTokens, GeneratedTokens]}
    weights: {virginia: 4, oregon: 3, ireland: 2, tokyo: 1}
faults:
  partitions: {every: 15m, lasts: 30s..3m}
  crashes: {every: 30m, lasts: 10s..1m}
