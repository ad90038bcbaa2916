# An AKS cluster with a system pool and an autoscaled user pool. It signs in with the identity of
# identity.yaml. Replace the subscription, and pick a version that `az aks get-versions` lists.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: managed
  namespace: default
spec:
  clusterNetwork:
    services:
      cidrBlocks: [192.168.0.0/16]
  controlPlaneRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlane
    name: managed
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: AzureManagedCluster
    name: managed
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedCluster
metadata:
  name: managed
  namespace: default
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedControlPlane
metadata:
  name: managed
  namespace: default
spec:
  version: v1.34.1
  location: westus2
  subscriptionID: 11111111-2222-3333-4444-555555555555
  identityRef:
    kind: AzureClusterIdentity
    name: azure
  networkPluginMode: overlay
  oidcIssuerProfile:
    enabled: true
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: managed-system
  namespace: default
spec:
  clusterName: managed
  replicas: 2
  template:
    spec:
      clusterName: managed
      version: v1.34.1
      bootstrap:
        dataSecretName: ""
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AzureManagedMachinePool
        name: managed-system
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePool
metadata:
  name: managed-system
  namespace: default
spec:
  name: system
  mode: System
  sku: Standard_D2s_v3
---
# This pool has no replicas: AKS chooses the count, and capaz writes it here.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: managed-work
  namespace: default
spec:
  clusterName: managed
  template:
    spec:
      clusterName: managed
      version: v1.34.1
      bootstrap:
        dataSecretName: ""
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AzureManagedMachinePool
        name: managed-work
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePool
metadata:
  name: managed-work
  namespace: default
spec:
  name: work
  mode: User
  sku: Standard_D2s_v3
  scaling:
    minSize: 1
    maxSize: 5
