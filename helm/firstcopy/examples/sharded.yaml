# Three shards, each with an owner and a standby. A tenant's events all go to one shard.
input: posts
kafka:
  bootstrapServers: kafka:9092
shards: 3
settings:
  scope: "@header.tenant"
  window: 90d
memory: 4Gi
persistence:
  size: 200Gi
