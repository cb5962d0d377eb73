# For a Strimzi cluster named `events` with a TLS listener that takes SCRAM, and a KafkaUser named
# `firstcopy`. Strimzi makes both Secrets. They must be in the release's namespace.
input: news
kafka:
  bootstrapServers: events-kafka-bootstrap:9093
  tls:
    caSecret: {name: events-cluster-ca-cert}
    # For a KafkaUser whose authentication is `tls`, use this instead of `sasl`:
    # clientSecret: {name: firstcopy, certificateKey: user.crt, privateKeyKey: user.key}
  sasl:
    mechanism: SCRAM-SHA-512
    username: firstcopy
    passwordSecret: {name: firstcopy}

networkPolicy:
  enabled: true
  egress:
    - to: [{podSelector: {matchLabels: {strimzi.io/cluster: events}}}]
      ports: [{port: 9093}]
