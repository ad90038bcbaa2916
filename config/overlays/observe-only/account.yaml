# A workload identity needs a federated credential for this account too, while the observer runs.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: capaz-observer
  namespace: capz-system
---
# This is what capaz's manager reads. CAPZ's own role has too little for that, and may write.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capaz-observer
rules:
- apiGroups: [infrastructure.cluster.x-k8s.io]
  resources: ["*"]
  verbs: [get, list, watch]
- apiGroups: [cluster.x-k8s.io]
  resources: [clusters, machinepools, machines]
  verbs: [get, list, watch]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [configmaps, namespaces]
  verbs: [get]
# To check who asks for metrics or for the preview. A review stores nothing.
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capaz-observer
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capaz-observer
subjects:
- kind: ServiceAccount
  name: capaz-observer
  namespace: capz-system
