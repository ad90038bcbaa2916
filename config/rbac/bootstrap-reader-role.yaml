# The kubeadm bootstrap provider reads the version of a Cluster's control plane, and its own role does not reach
# into this API group. It is named as a user, since clusterctl would move a service account to capaz's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capz-kubeadm-bootstrap-managed-control-plane-reader-role
rules:
- apiGroups: [infrastructure.cluster.x-k8s.io]
  resources: [azureasomanagedcontrolplanes, azuremanagedcontrolplanes]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capz-kubeadm-bootstrap-managed-control-plane-reader-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capz-kubeadm-bootstrap-managed-control-plane-reader-role
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: system:serviceaccount:capi-kubeadm-bootstrap-system:capi-kubeadm-bootstrap-manager
