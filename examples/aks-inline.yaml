# An AKS cluster in a network of its own, described with manifests of Azure Service Operator.
# Replace the secret and the three IDs, and give the principal the Contributor role on the subscription.
apiVersion: v1
kind: Secret
metadata:
  name: aso-credential
  namespace: default
  labels:
    clusterctl.cluster.x-k8s.io/move: "true"
stringData:
  AZURE_SUBSCRIPTION_ID: 11111111-2222-3333-4444-555555555555
  AZURE_TENANT_ID: 99999999-2222-3333-4444-555555555555
  AZURE_CLIENT_ID: 88888888-2222-3333-4444-555555555555
  AZURE_CLIENT_SECRET: replace-with-the-client-secret
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: inline
  namespace: default
spec:
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedCluster
    name: inline
  controlPlaneRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedControlPlane
    name: inline
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedCluster
metadata:
  name: inline
  namespace: default
spec:
  resources:
  - apiVersion: resources.azure.com/v1api20200601
    kind: ResourceGroup
    metadata:
      name: inline
    spec:
      location: westus2
  - apiVersion: network.azure.com/v1api20240301
    kind: VirtualNetwork
    metadata:
      name: inline
    spec:
      owner:
        name: inline
      location: westus2
      addressSpace:
        addressPrefixes: [10.224.0.0/12]
  - apiVersion: network.azure.com/v1api20240301
    kind: VirtualNetworksSubnet
    metadata:
      name: inline-nodes
    spec:
      azureName: nodes
      owner:
        name: inline
      addressPrefix: 10.224.0.0/16
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedControlPlane
metadata:
  name: inline
  namespace: default
spec:
  version: v1.34.1
  resources:
  - apiVersion: containerservice.azure.com/v1api20240901
    kind: ManagedCluster
    metadata:
      name: inline
    spec:
      owner:
        name: inline
      location: westus2
      dnsPrefix: inline
      identity:
        type: SystemAssigned
      networkProfile:
        networkPlugin: azure
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: inline-system
  namespace: default
spec:
  clusterName: inline
  replicas: 2
  template:
    spec:
      clusterName: inline
      version: v1.34.1
      bootstrap:
        dataSecretName: ""
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AzureASOManagedMachinePool
        name: inline-system
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedMachinePool
metadata:
  name: inline-system
  namespace: default
spec:
  resources:
  - apiVersion: containerservice.azure.com/v1api20240901
    kind: ManagedClustersAgentPool
    metadata:
      name: inline-system
    spec:
      azureName: system
      owner:
        name: inline
      mode: System
      type: VirtualMachineScaleSets
      vmSize: Standard_D2s_v3
      vnetSubnetReference:
        group: network.azure.com
        kind: VirtualNetworksSubnet
        name: inline-nodes
