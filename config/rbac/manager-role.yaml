apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capz-base-manager-role
  labels:
    cluster.x-k8s.io/aggregate-to-capz-manager: "true"
# The overlays remove rules by position, so add new ones at the end.
rules:
# For an identity's allowedNamespaces.selector.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
# To see kinds come and go at once, rather than by polling.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch]
# To check who asks for metrics.
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
- apiGroups: [infrastructure.cluster.x-k8s.io]
  resources:
  - azuremanagedclusters
  - azuremanagedcontrolplanes
  - azuremanagedmachinepools
  - azureasomanagedclusters
  - azureasomanagedcontrolplanes
  - azureasomanagedmachinepools
  verbs: [get, list, watch, patch]
- apiGroups: [infrastructure.cluster.x-k8s.io]
  resources:
  - azuremanagedclusters/status
  - azuremanagedcontrolplanes/status
  - azuremanagedmachinepools/status
  - azureasomanagedclusters/status
  - azureasomanagedcontrolplanes/status
  - azureasomanagedmachinepools/status
  verbs: [patch]
# An AKS cluster's OIDC issuer, and other values that it hands on. Delete is for owners, as on Secrets.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, create, patch, delete]
- apiGroups: [infrastructure.cluster.x-k8s.io]
  resources: [azureclusteridentities, azureclusters, azuremachines, azuremachinepools]
  verbs: [get, list, watch, patch]
- apiGroups: [infrastructure.cluster.x-k8s.io]
  resources: [azuremachinetemplates]
  verbs: [get, list, watch]
- apiGroups: [infrastructure.cluster.x-k8s.io]
  resources: [azuremachinepoolmachines]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [infrastructure.cluster.x-k8s.io]
  resources:
  - azureclusteridentities/status
  - azureclusters/status
  - azuremachines/status
  - azuremachinetemplates/status
  - azuremachinepools/status
  - azuremachinepoolmachines/status
  verbs: [patch]
- apiGroups: [cluster.x-k8s.io]
  resources: [clusters, machinepools, machines]
  verbs: [get, list, watch]
# The count that an autoscaler chose is copied to the MachinePool.
- apiGroups: [cluster.x-k8s.io]
  resources: [machinepools]
  verbs: [patch]
# A pool's instance is removed through its Machine, so that its node is drained.
- apiGroups: [cluster.x-k8s.io]
  resources: [machines]
  verbs: [delete]
# Credentials and bootstrap data are read; azure.json is written, and credentials in use get a finalizer.
# No Secret is ever deleted. The admission plugin OwnerReferencesPermissionEnforcement demands that right of whoever
# changes an object's owners, as capaz does when it takes on a Secret that CAPZ or a restore has left.
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
# To make the Cluster an owner of an AzureMachine, and to delete with its Cluster one that has lost its Machine.
- apiGroups: [infrastructure.cluster.x-k8s.io]
  resources: [azuremachines]
  verbs: [delete]
---
# Installers grant the manager more by labelling a ClusterRole of their own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capz-manager-role
aggregationRule:
  clusterRoleSelectors:
  - matchLabels:
      cluster.x-k8s.io/aggregate-to-capz-manager: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capz-manager-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capz-manager-role
subjects:
- kind: ServiceAccount
  name: capz-manager
  namespace: capz-system
