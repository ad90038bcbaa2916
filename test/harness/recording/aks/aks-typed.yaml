# An AKS cluster of the typed API, with CAPZ's defaults stored and the bodies that ASO sends for it.
after:
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  metadata: {name: aks-typed}
  spec:
    clusterNetwork: {services: {cidrBlocks: [192.168.0.0/16]}}
    controlPlaneEndpoint: &endpoint {host: aks-typed.hcp.westus2.azmk8s.invalid, port: 443}
    controlPlaneRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedControlPlane, name: aks-typed}
    infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedCluster, name: aks-typed}
  status: {initialization: {infrastructureProvisioned: true, controlPlaneInitialized: true}}
- apiVersion: v1
  kind: Secret
  metadata: {name: id}
  stringData: {clientSecret: s3cret}
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: AzureClusterIdentity
  metadata: {name: id}
  spec:
    type: ServicePrincipal
    tenantID: 99999999-2222-3333-4444-555555555555
    clientID: 88888888-2222-3333-4444-555555555555
    clientSecret: {name: id, namespace: aks-typed}
    allowedNamespaces: {}
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: AzureManagedCluster
  metadata:
    name: aks-typed
    labels: &labels {cluster.x-k8s.io/cluster-name: aks-typed}
    ownerReferences: &ofCluster [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: aks-typed, controller: true}]
  spec: {controlPlaneEndpoint: *endpoint}
  status: {ready: true}
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: AzureManagedControlPlane
  metadata:
    name: aks-typed
    labels: *labels
    annotations: &blockMove {clusterctl.cluster.x-k8s.io/block-move: "true"}
    finalizers: [azuremanagedcontrolplane.infrastructure.cluster.x-k8s.io]
    ownerReferences: *ofCluster
  spec:
    version: v1.33.2
    location: westus2
    subscriptionID: 11111111-2222-3333-4444-555555555555
    identityRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterIdentity, name: id}
    resourceGroupName: aks-typed
    nodeResourceGroupName: MC_aks-typed_aks-typed_westus2
    dnsPrefix: aks-typed
    additionalTags: {team: blue}
    sshPublicKey: c3NoLWVkMjU1MTkgQUFBQUMzTnphQzFsWkRJMU5URTVBQUFBSUhoNGVIaDRlSGg0ZUhoNGVIaDRlSGg0ZUhoNGVIaDRlSGg0ZUhoNGVIaDQgZXhhbXBsZQo=
    identity: {type: SystemAssigned}
    sku: {tier: Free}
    oidcIssuerProfile: {enabled: true}
    virtualNetwork: {name: aks-typed, resourceGroup: aks-typed, cidrBlock: 10.0.0.0/8, subnet: {name: aks-typed, cidrBlock: 10.240.0.0/16}}
    controlPlaneEndpoint: *endpoint
  status:
    ready: true
    initialized: true
    version: v1.33.2
    oidcIssuerProfile: {issuerURL: &issuer "https://westus2.oic.azmk8s.invalid/tenant/aks-typed/"}
    conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2026-01-02T03:04:05Z"}
    - {type: ManagedClusterRunning, status: "True", lastTransitionTime: "2026-01-02T03:04:05Z"}
    - {type: ResourceGroupReady, status: "True", lastTransitionTime: "2026-01-02T03:04:05Z"}
    - {type: SubnetsReady, status: "True", lastTransitionTime: "2026-01-02T03:04:05Z"}
    - {type: VNetReady, status: "True", lastTransitionTime: "2026-01-02T03:04:05Z"}
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: MachinePool
  metadata:
    name: aks-typed-system
    labels: *labels
  spec:
    clusterName: aks-typed
    replicas: 1
    template:
      spec:
        clusterName: aks-typed
        version: v1.33.2
        bootstrap: {dataSecretName: ""}
        infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedMachinePool, name: aks-typed-system}
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: AzureManagedMachinePool
  metadata:
    name: aks-typed-system
    labels: {<<: *labels, azuremanagedmachinepool.infrastructure.cluster.x-k8s.io/agentpoolmode: System}
    annotations: *blockMove
    finalizers: [azurecluster.infrastructure.cluster.x-k8s.io]
    ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, name: aks-typed-system, controller: true}]
  spec:
    name: system
    mode: System
    sku: Standard_D2s_v3
    subnetName: aks-typed
    providerIDList:
    - azure:///subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/mc_aks-typed_aks-typed_westus2/providers/Microsoft.Compute/virtualMachineScaleSets/aks-system-12345678-vmss/virtualMachines/0
  status:
    ready: true
    replicas: 1
    conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2026-01-02T03:04:05Z"}
    - {type: AgentPoolsReady, status: "True", lastTransitionTime: "2026-01-02T03:04:05Z"}
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: MachinePool
  metadata:
    name: aks-typed-user
    labels: *labels
    annotations: {cluster.x-k8s.io/replicas-managed-by: "true"}
  spec:
    clusterName: aks-typed
    replicas: 2
    template:
      spec:
        clusterName: aks-typed
        version: v1.33.2
        bootstrap: {dataSecretName: ""}
        infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedMachinePool, name: aks-typed-user}
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: AzureManagedMachinePool
  metadata:
    name: aks-typed-user
    labels: {<<: *labels, azuremanagedmachinepool.infrastructure.cluster.x-k8s.io/agentpoolmode: User}
    annotations: *blockMove
    finalizers: [azurecluster.infrastructure.cluster.x-k8s.io]
    ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, name: aks-typed-user, controller: true}]
  spec:
    name: user
    mode: User
    sku: Standard_D2s_v3
    subnetName: aks-typed
    scaling: {minSize: 1, maxSize: 5}
    nodeLabels: {tier: batch}
    taints: [{key: tier, value: batch, effect: NoSchedule}]
    providerIDList:
    - azure:///subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/mc_aks-typed_aks-typed_westus2/providers/Microsoft.Compute/virtualMachineScaleSets/aks-user-12345678-vmss/virtualMachines/0
    - azure:///subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/mc_aks-typed_aks-typed_westus2/providers/Microsoft.Compute/virtualMachineScaleSets/aks-user-12345678-vmss/virtualMachines/1
  status:
    ready: true
    replicas: 2
    conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2026-01-02T03:04:05Z"}
    - {type: AgentPoolsReady, status: "True", lastTransitionTime: "2026-01-02T03:04:05Z"}
- apiVersion: v1
  kind: Secret
  metadata:
    name: aks-typed-kubeconfig
    labels: *labels
    ownerReferences: &ofPlane [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedControlPlane, name: aks-typed, controller: true}]
  stringData: &kubeconfig
    value: |
      apiVersion: v1
      kind: Config
      current-context: aks-typed
      clusters: [{name: aks-typed, cluster: {server: "https://aks-typed.hcp.westus2.azmk8s.invalid:443"}}]
      contexts: [{name: aks-typed, context: {cluster: aks-typed, user: admin}}]
      users: [{name: admin, user: {token: made-up}}]
- apiVersion: v1
  kind: Secret
  metadata: {name: aks-typed-ca, ownerReferences: *ofPlane}
  stringData: {tls.crt: made-up, tls.key: foo}
- apiVersion: v1
  kind: Secret
  metadata: {name: aks-typed-aso-secret, labels: {aks-typed: owned}, ownerReferences: *ofPlane}
  stringData:
    AZURE_SUBSCRIPTION_ID: 11111111-2222-3333-4444-555555555555
    AZURE_TENANT_ID: 99999999-2222-3333-4444-555555555555
    AZURE_CLIENT_ID: 88888888-2222-3333-4444-555555555555
    AZURE_CLIENT_SECRET: s3cret

azureAfter:
- id: /subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/aks-typed
  location: westus2
  tags: &tags
    Name: aks-typed
    sigs.k8s.io_cluster-api-provider-azure_cluster_aks-typed: owned
    sigs.k8s.io_cluster-api-provider-azure_role: common
    team: blue
- id: /subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/aks-typed/providers/Microsoft.Network/virtualNetworks/aks-typed
  tags: *tags
  properties: {addressSpace: {addressPrefixes: [10.0.0.0/8]}}
- id: &subnet /subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/aks-typed/providers/Microsoft.Network/virtualNetworks/aks-typed/subnets/aks-typed
  properties: {addressPrefix: 10.240.0.0/16}
- id: &aks /subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/aks-typed/providers/Microsoft.ContainerService/managedClusters/aks-typed
  tags: *tags
  sku: {name: Base, tier: Free}
  identity: {type: SystemAssigned}
  properties:
    kubernetesVersion: 1.33.2
    dnsPrefix: aks-typed
    fqdn: aks-typed.hcp.westus2.azmk8s.invalid
    nodeResourceGroup: MC_aks-typed_aks-typed_westus2
    enableRBAC: true
    servicePrincipalProfile: {clientId: msi}
    linuxProfile: {adminUsername: azureuser, ssh: {publicKeys: [{keyData: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4eHh4 example\n"}]}}
    networkProfile: {networkPlugin: azure, loadBalancerSku: standard, serviceCidr: 192.168.0.0/16, dnsServiceIP: 192.168.0.10}
    oidcIssuerProfile: {enabled: true, issuerURL: *issuer}
    agentPoolProfiles:
    - &pool
      name: system
      mode: System
      count: 1
      type: VirtualMachineScaleSets
      vmSize: Standard_D2s_v3
      orchestratorVersion: 1.33.2
      osType: Linux
      osDiskType: Managed
      scaleDownMode: Delete
      enableAutoScaling: false
      vnetSubnetID: *subnet
    - <<: *pool
      name: user
      mode: User
      count: 2
      enableAutoScaling: true
      minCount: 1
      maxCount: 5
      nodeLabels: {tier: batch}
      nodeTaints: ["tier=batch:NoSchedule"]
- id: /subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/MC_aks-typed_aks-typed_westus2
  managedBy: *aks
- id: /subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/MC_aks-typed_aks-typed_westus2/providers/Microsoft.Compute/virtualMachineScaleSets/aks-system-12345678-vmss
  tags: {aks-managed-poolName: system}
  sku: {name: Standard_D2s_v3, capacity: 1}
  properties: {overprovision: false, virtualMachineProfile: {osProfile: {computerNamePrefix: aks-system-12345678-vmss}}}
- id: /subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/MC_aks-typed_aks-typed_westus2/providers/Microsoft.Compute/virtualMachineScaleSets/aks-user-12345678-vmss
  tags: {aks-managed-poolName: user}
  sku: {name: Standard_D2s_v3, capacity: 2}
  properties: {overprovision: false, virtualMachineProfile: {osProfile: {computerNamePrefix: aks-user-12345678-vmss}}}

# Only the part of each spec that says which resource it is, and what it writes.
asoObjects:
- apiVersion: resources.azure.com/v1api20200601
  kind: ResourceGroup
  metadata:
    name: aks-typed
    labels: *labels
    annotations: &tagged
      <<: &managed {serviceoperator.azure.com/credential-from: aks-typed-aso-secret, serviceoperator.azure.com/reconcile-policy: manage}
      sigs.k8s.io/cluster-api-provider-azure-last-applied-tags: '{"team":"blue"}'
    finalizers: [serviceoperator.azure.com/finalizer]
    ownerReferences: *ofPlane
  spec: {azureName: aks-typed, location: westus2, tags: *tags}
- apiVersion: network.azure.com/v1api20201101
  kind: VirtualNetwork
  metadata:
    name: aks-typed
    labels: *labels
    annotations: *managed
    finalizers: [serviceoperator.azure.com/finalizer]
    ownerReferences: *ofPlane
  spec: {azureName: aks-typed, owner: {name: aks-typed}, location: westus2, tags: *tags}
- apiVersion: network.azure.com/v1api20201101
  kind: VirtualNetworksSubnet
  metadata:
    name: aks-typed-aks-typed
    labels: *labels
    annotations: *managed
    finalizers: [serviceoperator.azure.com/finalizer]
    ownerReferences: *ofPlane
  spec: {azureName: aks-typed, owner: {name: aks-typed}}
- apiVersion: containerservice.azure.com/v1api20250801
  kind: ManagedCluster
  metadata:
    name: aks-typed
    labels: *labels
    annotations: *tagged
    finalizers: [serviceoperator.azure.com/finalizer]
    ownerReferences: *ofPlane
  spec:
    azureName: aks-typed
    owner: {name: aks-typed}
    location: westus2
    tags: *tags
    operatorSpec:
      secrets: {adminCredentials: {name: aks-typed-aso-kubeconfig, key: value}}
      configMaps: {oidcIssuerProfile: {name: aks-typed-aso-oidc-issuer-profile, key: oidc-issuer-profile-url}}
- apiVersion: containerservice.azure.com/v1api20250801
  kind: ManagedClustersAgentPool
  metadata:
    name: aks-typed-system
    labels: *labels
    annotations: *managed
    finalizers: [serviceoperator.azure.com/finalizer]
    ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedMachinePool, name: aks-typed-system, controller: true}]
  spec: {azureName: system, owner: {name: aks-typed}}
- apiVersion: containerservice.azure.com/v1api20250801
  kind: ManagedClustersAgentPool
  metadata:
    name: aks-typed-user
    labels: *labels
    annotations: *managed
    finalizers: [serviceoperator.azure.com/finalizer]
    ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedMachinePool, name: aks-typed-user, controller: true}]
  spec: {azureName: user, owner: {name: aks-typed}}
- apiVersion: v1
  kind: Secret
  metadata:
    name: aks-typed-aso-kubeconfig
    ownerReferences: &ofASO [{apiVersion: containerservice.azure.com/v1api20250801, kind: ManagedCluster, name: aks-typed}]
  stringData: *kubeconfig
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: aks-typed-aso-oidc-issuer-profile, ownerReferences: *ofASO}
  data: {oidc-issuer-profile-url: *issuer}
