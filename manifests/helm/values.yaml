# With these values the chart renders what `holdfast install --dry-run` prints, less the Namespace.

image: holdfast:0.1.0
imagePullSecrets: []

# webhook, vap or both.
enforce: both

# Built-in packs. An empty list is none.
packs: [openmcp]

# Your own policies: a file name to its text.
policies: {}

# A fact's name to the namespace that it is read in, as --fact-namespace takes them.
factNamespaces: {}

# The rights that your own policies need, beyond the packs'. `holdfast install --dry-run` prints them.
#   serve: [{namespace: team-a, rules: [{apiGroups: [""], resources: [configmaps], verbs: [list, watch]}]}]
# An entry without a namespace holds in the whole cluster.
extraRights:
  serve: []
  manager: []

# The FieldPolicy CRD and its guard. They need the ValidatingAdmissionPolicy API, and stay after an uninstall.
policyApi: true

# Where the pods of serve listen. A private GKE cluster reaches this port; on EKS Fargate the kubelet has it.
port: 10250

# Of serve, unless autoscaling is enabled.
replicas: 2

resources:
  requests: {cpu: 20m, memory: 32Mi}
  limits: {memory: 512Mi}

nodeSelector: {}
tolerations: []
priorityClassName: ""

autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 6
  averageCpu: 500m

# Needs the Prometheus operator.
serviceMonitor:
  enabled: false
  labels: {}

# Limits ingress to holdfast's ports. Each list holds NetworkPolicy peers, and an empty one admits anyone.
networkPolicy:
  enabled: false
  # The API servers.
  webhookFrom: []
  metricsFrom: []

# Has cert-manager issue the serving certificate, in place of the manager.
certManager:
  enabled: false
  # An issuer that fills in ca.crt. Without one, the chart makes a CA of its own.
  issuerRef: {}
