# The topic to read, or a list of topics. Required.
input: ""
# The consumer group, and the start of every internal name. firstcopy-INPUT unless set.
group: ""

# Other settings of `firstcopy run`, by their names in a configuration file. For example:
#   threshold: 0.8
#   window: 7d
#   text: [body, summary]
#   scope: tenant
#   scopes:
#     jobs: {distinct-by: [city], threshold: 0.9}
settings:
  log_format: json

kafka:
  # HOST:PORT, or a list of them. Required, unless configSecret holds bootstrap.servers.
  bootstrapServers: ""
  tls:
    # Implied by either Secret below. Without caSecret, the image's public authorities are trusted.
    enabled: false
    caSecret: {name: "", key: ca.crt}
    # For mutual TLS.
    clientSecret: {name: "", certificateKey: tls.crt, privateKeyKey: tls.key}
  sasl:
    # PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM.
    mechanism: ""
    username: ""
    passwordSecret: {name: "", key: password}
  # Further librdkafka settings. They go into a ConfigMap, so secrets are refused.
  options: {}
  # A Secret with a whole file of librdkafka settings, for --kafka-config.
  configSecret: {name: "", key: kafka.properties}

# No image is published. Build deploy/Dockerfile, push it, and name it here.
image:
  repository: firstcopy
  # The chart's appVersion unless set.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# For each shard: one owner, and the rest as standbys.
replicas: 2
# More than one needs settings.scope. Changing the number later needs a new group.
shards: 1

# Sets --memory. The container's request and limit are 512Mi more, unless given under resources.
memory: 1Gi
resources:
  requests:
    cpu: 500m

persistence:
  # Without a volume, each new pod restores from the changelog.
  enabled: true
  # Kubernetes lets neither of these change in an upgrade: docs/runbook.md says how to resize.
  size: 20Gi
  storageClass: ""

# POST /v1/check, with a Service for each shard.
check:
  enabled: false
  port: 9465
  tokenSecret: {name: "", key: token}

# The review server: one pod with a volume and a Service of its own, which follows every shard.
review:
  enabled: false
  port: 9466
  tokenSecret: {name: "", key: token}
  # Raise a scope's number from 1 to end its token, as in {north: 2}.
  tokenVersions: {}
  # The fields that may hold an event's web address, with commas between them; url unless set.
  link: ""
  # The header in which your proxy names the user, such as X-Forwarded-User.
  userHeader: ""
  # Origins of the CMS pages that may use the script for editors. It needs check.enabled.
  allowOrigins: []
  resources:
    requests: {cpu: 100m, memory: 512Mi}
    limits: {memory: 1Gi}
  persistence:
    # Without a volume, each new pod reads the outputs again.
    enabled: true
    size: 20Gi
    storageClass: ""

monitoring:
  # With `auto`, made when the cluster has the Prometheus Operator's resources.
  podMonitor:
    enabled: auto
    interval: 15s
  prometheusRule:
    enabled: auto
    # Names of alerts to leave out.
    disabled: []
    # Added to every alert, for routing.
    alertLabels: {}
    # Where your team reads docs/runbook.md.
    runbookUrl: ""
  # For both of the above. kube-prometheus-stack wants `release: ITS_RELEASE_NAME`.
  labels: {}
  # A ConfigMap for Grafana's sidecar. One dashboard serves all releases: enable it in one.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}
    annotations: {}

networkPolicy:
  enabled: false
  # Who may connect. An empty list admits nobody.
  metricsFrom: [{namespaceSelector: {}}]
  checkFrom: [{podSelector: {}}]
  reviewFrom: [{podSelector: {}}]
  # If any rule is given, only these and DNS are allowed.
  egress: []

podDisruptionBudget:
  enabled: true

# Where the pod listens. Use "::" on an IPv6 cluster.
listenHost: 0.0.0.0
metricsPort: 9464

# Neither endpoint waits for the broker, and /healthz answers throughout a restore.
livenessProbe: {periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 15}
readinessProbe: {periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 3}
terminationGracePeriodSeconds: 60

serviceAccount:
  create: true
  name: ""
  annotations: {}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

# A constraint without a labelSelector spreads the replicas of each shard.
topologySpreadConstraints:
  - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
  - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""

fullnameOverride: ""
commonLabels: {}
podLabels: {}
podAnnotations: {}
extraEnv: []
extraEnvFrom: []
extraVolumes: []
extraVolumeMounts: []
