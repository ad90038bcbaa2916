# An account that may read the manager's metrics and nothing else.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: capaz-metrics-reader
  namespace: capz-system
automountServiceAccountToken: false
---
# A PodMonitor takes its token only from a Secret. Kubernetes fills this one in.
apiVersion: v1
kind: Secret
metadata:
  name: capaz-metrics-reader
  namespace: capz-system
  annotations:
    kubernetes.io/service-account.name: capaz-metrics-reader
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capaz-metrics-reader
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capaz-metrics-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capaz-metrics-reader
subjects:
- kind: ServiceAccount
  name: capaz-metrics-reader
  namespace: capz-system
