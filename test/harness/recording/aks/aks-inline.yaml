# An AKS cluster of the inline API, as CAPZ stores it and with the bodies that ASO sends for it.
after:
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  metadata: {name: aks-inline}
  spec:
    clusterNetwork: {services: {cidrBlocks: [192.168.0.0/16]}}
    controlPlaneEndpoint: &endpoint {host: aks-inline.hcp.westus2.azmk8s.invalid, port: 443}
    controlPlaneRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureASOManagedControlPlane, name: aks-inline}
    infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureASOManagedCluster, name: aks-inline}
  status: {initialization: {infrastructureProvisioned: true, controlPlaneInitialized: true}}
- apiVersion: v1
  kind: Secret
  metadata: {name: credential-of-aso}
  stringData:
    AZURE_SUBSCRIPTION_ID: 11111111-2222-3333-4444-555555555555
    AZURE_TENANT_ID: 99999999-2222-3333-4444-555555555555
    AZURE_CLIENT_ID: 88888888-2222-3333-4444-555555555555
    AZURE_CLIENT_SECRET: s3cret
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: AzureASOManagedCluster
  metadata:
    name: aks-inline
    labels: &labels {cluster.x-k8s.io/cluster-name: aks-inline}
    annotations:
      <<: &blockMove {clusterctl.cluster.x-k8s.io/block-move: "true"}
      sigs.k8s.io/cluster-api-provider-azure-owned-aso-kinds: ResourceGroup.v1api20200601.resources.azure.com
    finalizers: [cluster.cluster.x-k8s.io]
    ownerReferences: &ofCluster [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: aks-inline, controller: true}]
  spec:
    controlPlaneEndpoint: *endpoint
    resources:
    - apiVersion: resources.azure.com/v1api20200601
      kind: ResourceGroup
      metadata:
        name: aks-inline
        annotations: &credential {serviceoperator.azure.com/credential-from: credential-of-aso}
      spec: {location: westus2}
  status:
    ready: true
    resources: [{resource: {group: resources.azure.com, version: v1api20200601, kind: ResourceGroup, name: aks-inline}, ready: true}]
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: AzureASOManagedControlPlane
  metadata:
    name: aks-inline
    labels: *labels
    annotations: {<<: *blockMove, sigs.k8s.io/cluster-api-provider-azure-owned-aso-kinds: ManagedCluster.v1api20240901.containerservice.azure.com}
    finalizers: [azureasomanagedcontrolplane.infrastructure.cluster.x-k8s.io]
    ownerReferences: *ofCluster
  spec:
    version: v1.33.2
    resources:
    - apiVersion: containerservice.azure.com/v1api20240901
      kind: ManagedCluster
      metadata: {name: aks-inline, annotations: *credential}
      spec: &managedCluster
        owner: {name: aks-inline}
        location: westus2
        dnsPrefix: aks-inline
        identity: {type: SystemAssigned}
        networkProfile: {networkPlugin: azure, dnsServiceIP: 192.168.0.10}
        servicePrincipalProfile: {clientId: msi}
  status:
    ready: true
    initialized: true
    version: v1.33.2
    controlPlaneEndpoint: *endpoint
    resources: [{resource: {group: containerservice.azure.com, version: v1api20240901, kind: ManagedCluster, name: aks-inline}, ready: true}]
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: MachinePool
  metadata:
    name: aks-inline-system
    labels: *labels
  spec:
    clusterName: aks-inline
    replicas: 1
    template:
      spec:
        clusterName: aks-inline
        version: v1.33.2
        bootstrap: {dataSecretName: ""}
        infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureASOManagedMachinePool, name: aks-inline-system}
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: AzureASOManagedMachinePool
  metadata:
    name: aks-inline-system
    labels: *labels
    annotations: {<<: *blockMove, sigs.k8s.io/cluster-api-provider-azure-owned-aso-kinds: ManagedClustersAgentPool.v1api20240901.containerservice.azure.com}
    finalizers: [cluster.cluster.x-k8s.io]
    ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, name: aks-inline-system, controller: true}]
  spec:
    resources:
    - apiVersion: containerservice.azure.com/v1api20240901
      kind: ManagedClustersAgentPool
      metadata: {name: aks-inline-system, annotations: *credential}
      spec: &system {owner: {name: aks-inline}, azureName: system, mode: System, type: VirtualMachineScaleSets, vmSize: Standard_D2s_v3}
    providerIDList:
    - azure:///subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/mc_aks-inline_aks-inline_westus2/providers/Microsoft.Compute/virtualMachineScaleSets/aks-system-12345678-vmss/virtualMachines/0
  status:
    ready: true
    replicas: 1
    resources: [{resource: {group: containerservice.azure.com, version: v1api20240901, kind: ManagedClustersAgentPool, name: aks-inline-system}, ready: true}]
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: MachinePool
  metadata:
    name: aks-inline-user
    labels: *labels
    annotations: {cluster.x-k8s.io/replicas-managed-by: aks}
  spec:
    clusterName: aks-inline
    replicas: 2
    template:
      spec:
        clusterName: aks-inline
        version: v1.33.2
        bootstrap: {dataSecretName: ""}
        infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureASOManagedMachinePool, name: aks-inline-user}
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: AzureASOManagedMachinePool
  metadata:
    name: aks-inline-user
    labels: *labels
    annotations: {<<: *blockMove, sigs.k8s.io/cluster-api-provider-azure-owned-aso-kinds: ManagedClustersAgentPool.v1api20240901.containerservice.azure.com}
    finalizers: [cluster.cluster.x-k8s.io]
    ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, name: aks-inline-user, controller: true}]
  spec:
    resources:
    - apiVersion: containerservice.azure.com/v1api20240901
      kind: ManagedClustersAgentPool
      metadata: {name: aks-inline-user, annotations: *credential}
      spec: &user {owner: {name: aks-inline}, azureName: user, mode: User, type: VirtualMachineScaleSets, vmSize: Standard_D2s_v3, enableAutoScaling: true, minCount: 1, maxCount: 5}
    providerIDList:
    - azure:///subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/mc_aks-inline_aks-inline_westus2/providers/Microsoft.Compute/virtualMachineScaleSets/aks-user-12345678-vmss/virtualMachines/0
    - azure:///subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/mc_aks-inline_aks-inline_westus2/providers/Microsoft.Compute/virtualMachineScaleSets/aks-user-12345678-vmss/virtualMachines/1
  status:
    ready: true
    replicas: 2
    resources: [{resource: {group: containerservice.azure.com, version: v1api20240901, kind: ManagedClustersAgentPool, name: aks-inline-user}, ready: true}]
- apiVersion: v1
  kind: Secret
  metadata:
    name: aks-inline-kubeconfig
    labels: *labels
    ownerReferences: &ofPlane [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedControlPlane, name: aks-inline, controller: true}]
  stringData:
    value: |
      apiVersion: v1
      kind: Config
      current-context: aks-inline
      clusters: [{name: aks-inline, cluster: {server: "https://aks-inline.hcp.westus2.azmk8s.invalid:443"}}]
      contexts: [{name: aks-inline, context: {cluster: aks-inline, user: admin}}]
      users: [{name: admin, user: {token: made-up}}]

azureAfter:
- id: /subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/aks-inline
  location: westus2
- id: &aks /subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/aks-inline/providers/Microsoft.ContainerService/managedClusters/aks-inline
  identity: {type: SystemAssigned}
  properties:
    kubernetesVersion: 1.33.2
    dnsPrefix: aks-inline
    fqdn: aks-inline.hcp.westus2.azmk8s.invalid
    servicePrincipalProfile: {clientId: msi}
    networkProfile: {networkPlugin: azure, serviceCidr: 192.168.0.0/16, dnsServiceIP: 192.168.0.10}
    agentPoolProfiles:
    - &pool {name: system, mode: System, count: 1, type: VirtualMachineScaleSets, vmSize: Standard_D2s_v3, orchestratorVersion: 1.33.2}
    - {<<: *pool, name: user, mode: User, count: 2, enableAutoScaling: true, minCount: 1, maxCount: 5}
- id: /subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/MC_aks-inline_aks-inline_westus2
  managedBy: *aks
- id: /subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/MC_aks-inline_aks-inline_westus2/providers/Microsoft.Compute/virtualMachineScaleSets/aks-system-12345678-vmss
  tags: {aks-managed-poolName: system}
  sku: {name: Standard_D2s_v3, capacity: 1}
  properties: {overprovision: false, virtualMachineProfile: {osProfile: {computerNamePrefix: aks-system-12345678-vmss}}}
- id: /subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/MC_aks-inline_aks-inline_westus2/providers/Microsoft.Compute/virtualMachineScaleSets/aks-user-12345678-vmss
  tags: {aks-managed-poolName: user}
  sku: {name: Standard_D2s_v3, capacity: 2}
  properties: {overprovision: false, virtualMachineProfile: {osProfile: {computerNamePrefix: aks-user-12345678-vmss}}}

asoObjects:
- apiVersion: resources.azure.com/v1api20200601
  kind: ResourceGroup
  metadata:
    name: aks-inline
    annotations: *credential
    finalizers: [serviceoperator.azure.com/finalizer]
    ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedCluster, name: aks-inline, controller: true}]
  spec: {azureName: aks-inline, location: westus2}
- apiVersion: containerservice.azure.com/v1api20240901
  kind: ManagedCluster
  metadata:
    name: aks-inline
    annotations: *credential
    finalizers: [serviceoperator.azure.com/finalizer]
    ownerReferences: *ofPlane
  spec:
    <<: *managedCluster
    azureName: aks-inline
    kubernetesVersion: 1.33.2
    operatorSpec: {secrets: {adminCredentials: {name: aks-inline-kubeconfig, key: value}}}
- apiVersion: containerservice.azure.com/v1api20240901
  kind: ManagedClustersAgentPool
  metadata:
    name: aks-inline-system
    annotations: *credential
    finalizers: [serviceoperator.azure.com/finalizer]
    ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedMachinePool, name: aks-inline-system, controller: true}]
  spec: {<<: *system, orchestratorVersion: 1.33.2, count: 1}
- apiVersion: containerservice.azure.com/v1api20240901
  kind: ManagedClustersAgentPool
  metadata:
    name: aks-inline-user
    annotations: *credential
    finalizers: [serviceoperator.azure.com/finalizer]
    ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedMachinePool, name: aks-inline-user, controller: true}]
  spec: {<<: *user, orchestratorVersion: 1.33.2}
