image:
  repository: docker.io/library/drover
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The namespaces to manage, with a Role in each and no cluster-wide right. None means all.
namespaces: []
# With `namespaces`: also grant reading Nodes and PersistentVolumes, which zone awareness, downward-node-labels and
# recovery.lostNodeTimeout need. This is a cluster-wide right.
readNodes: false

# Helm upgrades the CRD, and keeps it at an uninstall, because deleting it stops every cluster.
installCRD: true

replicas: 1
optIn: false # touch only resources annotated drover.operator/managed=true, as beside ECK
logFormat: text # or json
extraArgs: [] # more flags for `drover run`

resources:
  requests:
    cpu: 10m
    memory: 32Mi
  limits:
    memory: 512Mi
podSecurityContext: # It names no user, so that OpenShift can assign one. The image's is 65532.
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
podAnnotations: {}
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
priorityClassName: ""

# A PodMonitor and a PrometheusRule, for the Prometheus operator.
monitoring:
  enabled: false
  labels: {} # those that your Prometheus selects them by
  docsURL: docs # where your copy of Drover's docs/ folder can be read. Each alert's runbook_url starts with it
