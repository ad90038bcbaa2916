# An AKS cluster, through the typed API. The aks-topology flavor uses this class.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: azure-aks
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedClusterTemplate, name: azure-aks}
  controlPlane:
    # This is also the name of the AKS cluster in Azure.
    naming: {template: "{{ .cluster.name }}"}
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedControlPlaneTemplate, name: azure-aks}
  workers:
    machinePools:
    - class: system
      bootstrap: &bootstrap
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: azure-aks}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedMachinePoolTemplate, name: azure-aks-system}
    - class: worker
      bootstrap: *bootstrap
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedMachinePoolTemplate, name: azure-aks-worker}
  variables:
  - name: subscriptionID
    required: true
    schema:
      openAPIV3Schema: {type: string, description: The ID of the Azure subscription.}
  - name: location
    required: true
    schema:
      openAPIV3Schema: {type: string, description: The Azure region., example: westus2}
  - name: resourceGroup
    required: true
    schema:
      openAPIV3Schema: {type: string, description: The resource group. It is created if it is missing.}
  - name: identityName
    required: true
    schema:
      openAPIV3Schema: {type: string, description: An AzureClusterIdentity in the Cluster's namespace., default: azure}
  - name: workerSize
    required: true
    schema:
      openAPIV3Schema:
        type: string
        description: The VM size of all pools. A pool can override it, and keeps the size that it was created with.
        default: Standard_D2s_v3
  - name: spot
    required: false
    schema:
      openAPIV3Schema: {type: boolean, description: Whether pools of the class worker have spot VMs. A pool can override it.}
  - name: scaling
    required: false
    schema:
      openAPIV3Schema:
        type: object
        description: The limits within which AKS scales a pool. Set it as an override, on a pool that has no replicas.
        required: [minSize, maxSize]
        properties:
          minSize: {type: integer, minimum: 0}
          maxSize: {type: integer, minimum: 0}
  - name: tags
    required: false
    schema:
      openAPIV3Schema:
        type: object
        description: Tags for the cluster's Azure resources.
        additionalProperties: {type: string}
  - name: network
    required: false
    schema:
      openAPIV3Schema:
        type: object
        description: The virtual network and the nodes' subnet. What exists is used as it is, and what is missing is created.
        properties:
          name: {type: string}
          resourceGroup: {type: string}
          cidrBlock: {type: string}
          subnet:
            type: object
            properties:
              name: {type: string}
              cidrBlock: {type: string}
  - name: privateAPIServer
    required: true
    schema:
      openAPIV3Schema:
        type: boolean
        description: Whether the API server has an address only in the cluster's network.
        default: false
        x-kubernetes-validations:
        - rule: self == oldSelf
          message: "privateAPIServer cannot change: restore it, or create a new Cluster"
  patches:
  - name: cluster
    definitions:
    - selector: &controlPlane
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureManagedControlPlaneTemplate
        matchResources: {controlPlane: true}
      jsonPatches:
      - {op: add, path: /spec/template/spec/subscriptionID, valueFrom: {variable: subscriptionID}}
      - {op: add, path: /spec/template/spec/location, valueFrom: {variable: location}}
      - {op: add, path: /spec/template/spec/resourceGroupName, valueFrom: {variable: resourceGroup}}
      - {op: add, path: /spec/template/spec/identityRef/name, valueFrom: {variable: identityName}}
  - name: pools
    definitions:
    - selector: &pools
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureManagedMachinePoolTemplate
        matchResources: {machinePoolClass: {names: [system, worker]}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/name, valueFrom: {variable: builtin.machinePool.topologyName}}
      - {op: add, path: /spec/template/spec/sku, valueFrom: {variable: workerSize}}
  - name: spot
    enabledIf: "{{ if .spot }}true{{ end }}"
    definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureManagedMachinePoolTemplate
        matchResources: {machinePoolClass: {names: [worker]}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/scaleSetPriority, value: Spot}
  - name: scaling
    enabledIf: "{{ if .scaling }}true{{ end }}"
    definitions:
    - selector: *pools
      jsonPatches:
      - {op: add, path: /spec/template/spec/scaling, valueFrom: {variable: scaling}}
  - name: tags
    enabledIf: "{{ if .tags }}true{{ end }}"
    definitions:
    - selector: *controlPlane
      jsonPatches:
      - {op: add, path: /spec/template/spec/additionalTags, valueFrom: {variable: tags}}
  - name: network
    enabledIf: "{{ if .network }}true{{ end }}"
    definitions:
    - selector: *controlPlane
      jsonPatches:
      - {op: add, path: /spec/template/spec/virtualNetwork, valueFrom: {variable: network}}
  - name: privateAPIServer
    enabledIf: "{{ if .privateAPIServer }}true{{ end }}"
    definitions:
    - selector: *controlPlane
      jsonPatches:
      - {op: add, path: /spec/template/spec/apiServerAccessProfile, value: {enablePrivateCluster: true}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedClusterTemplate
metadata:
  name: azure-aks
spec:
  template:
    spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedControlPlaneTemplate
metadata:
  name: azure-aks
spec:
  template:
    spec:
      identityRef: {kind: AzureClusterIdentity, name: set-by-the-class}
      oidcIssuerProfile: {enabled: true}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePoolTemplate
metadata:
  name: azure-aks-system
spec:
  template:
    spec: {mode: System, sku: set-by-the-class}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePoolTemplate
metadata:
  name: azure-aks-worker
spec:
  template:
    spec: {mode: User, sku: set-by-the-class}
---
# A class must give its pools a bootstrap template, although AKS reads no bootstrap data. Discovery from a file keeps
# Cluster API from creating join tokens in the cluster.
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: azure-aks
spec:
  template:
    spec:
      joinConfiguration:
        discovery:
          file: {kubeConfigPath: /unused}
