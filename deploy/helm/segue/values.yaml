image:
  # Build docker/Dockerfile, and push it to a registry of yours. Required.
  repository: ""
  # The chart's appVersion by default.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The settings file of all three services. kafka.brokers is required. Keep secrets out of it.
settings:
  kafka:
    brokers: ""

# A Secret whose keys become environment variables: SEGUE_AUTH_ADMIN_TOKENS, SEGUE_AUTH_READ_TOKENS,
# SEGUE_KAFKA_SASL_PASSWORD and so on. Required, unless settings.auth.allow_unauthenticated is true.
secretName: ""
# A Secret to mount at /etc/segue/files, for the certificates and keys that the settings name.
filesSecretName: ""

# Each service also takes podAnnotations, nodeSelector, tolerations and affinity.
# Consumers share the shards between them.
consumer:
  replicas: 2
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {memory: 4Gi}

# One manager works, and any others stand by.
manager:
  replicas: 1
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 2Gi}

# Every scorer holds every customer.
scorer:
  replicas: 2
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {memory: 4Gi}
  autoscaling:
    enabled: false
    maxReplicas: 8
    cpuUtilization: 70

# These need the Prometheus operator.
monitoring:
  serviceMonitor: false
  labels: {}
  interval: 30s
  # The Secret's key that holds one bare token with the read role.
  tokenKey: SEGUE_AUTH_READ_TOKENS
  # The endpoint's tlsConfig, when settings.tls is in use.
  tlsConfig: {}
  # Give it as --set-file monitoring.rules=deploy/monitoring/alerts.yml
  rules: ""
