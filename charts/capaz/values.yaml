# Install into the namespace capz-system, which federated credentials name. docs/helm.md has the commands.

# What is left empty comes from the image that this chart was released with, which `helm show chart` prints.
image:
  # A name without a tag, such as example.com/team/capaz.
  repository: ""
  # Setting either of these replaces both the release's tag and its digest. Put a numeric tag in quotes.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
  # The names of Secrets in the release's namespace.
  pullSecrets: []

# Unset, there is one pod, and an upgrade keeps the count that `kubectl scale` has set.
# From 2 on, the pods spread over nodes and have a disruption budget. One works, and the others stand by.
replicas: null

# Merged over requests of 10m of CPU and 64Mi of memory, with no limits.
resources: {}

proxy:
  # Such as http://proxy.example.com:3128. If it has a password, set HTTPS_PROXY from a Secret in extraEnv instead.
  httpsProxy: ""
  # Hosts, domains and address ranges to reach directly, as a list or separated by commas.
  noProxy: []
  # A ConfigMap in the release's namespace. The PEM certificates in all its keys are trusted beside the public ones.
  caConfigMap: ""

# Such as {EdgeZone: true}.
featureGates: {}

# The subscription of clusters that name none.
subscriptionID: ""

# The one namespace whose objects the manager handles. Empty means all.
watchNamespace: ""

# true makes a manager for the release's own namespace, with a Role and nothing that is cluster-wide.
# An administrator then installs the CRDs and the admission policies.
namespaced: false

# false leaves out the CRDs of both AKS APIs, and the rights that only they need.
aks: true

# Cluster API's contract. v1beta1 is for Cluster API before 1.11, and for programs that use CAPZ's Go types.
contract: v1beta2

# false leaves the CRDs to you. The chart never deletes one.
installCRDs: true

# These need the Prometheus Operator.
monitoring:
  # A PodMonitor, and an account that may read the metrics.
  enabled: false
  # A PrometheusRule, along with those.
  alerts: true
  # The labels by which your Prometheus selects the two, such as {release: kube-prometheus-stack}.
  labels: {}

nodeSelector: {}
affinity: {}
# Added to the tolerations of control plane nodes.
tolerations: []
# These replace the spread over nodes that two replicas have.
topologySpreadConstraints: []
priorityClassName: ""

podLabels: {}
podAnnotations: {}
# Replaces the pod's, which runs as user and group 65532.
podSecurityContext: {}

# Flags of the manager, such as --sync-period=20m. They come last, so they prevail.
extraArgs: []
# As in a container. One replaces the chart's variable of the same name.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
