apiVersion: v2
name: firstcopy
description: Removes near-duplicate content from Kafka streams, exactly once and with evidence.
type: application
version: 0.2.0
appVersion: "0.2.0"
kubeVersion: ">=1.27.0-0"
keywords: [kafka, deduplication, minhash]
