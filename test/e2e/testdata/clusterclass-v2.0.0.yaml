# The default flavor as a class, which the topology flavor uses.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: azure-kubeadm
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterTemplate, name: azure-kubeadm}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: azure-kubeadm}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: azure-kubeadm-control-plane}
  workers:
    machineDeployments:
    - class: worker
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: azure-kubeadm-worker}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: azure-kubeadm-worker}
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
  - name: sshPublicKey
    required: true
    schema:
      openAPIV3Schema: {type: string, description: The public key of the user capi in base64., default: ""}
  - name: controlPlaneSize
    required: true
    schema:
      openAPIV3Schema: {type: string, description: The VM size of the control plane., default: Standard_D2s_v3}
  - name: controlPlaneIdentity
    required: true
    schema:
      openAPIV3Schema:
        type: string
        description: The managed identity of the control plane's VMs.
        enum: [None, SystemAssigned, UserAssigned]
        default: None
  - name: controlPlaneIdentities
    required: true
    schema:
      openAPIV3Schema:
        type: array
        description: The identities for UserAssigned.
        default: []
        items:
          type: object
          required: [providerID]
          properties:
            providerID: {type: string}
  - name: workerSize
    required: true
    schema:
      openAPIV3Schema: {type: string, description: The VM size of workers. A deployment can override it., default: Standard_D2s_v3}
  patches:
  - name: cluster
    definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureClusterTemplate
        matchResources: {infrastructureCluster: true}
      jsonPatches:
      - {op: add, path: /spec/template/spec/subscriptionID, valueFrom: {variable: subscriptionID}}
      - {op: add, path: /spec/template/spec/location, valueFrom: {variable: location}}
      - {op: add, path: /spec/template/spec/resourceGroup, valueFrom: {variable: resourceGroup}}
      - {op: add, path: /spec/template/spec/identityRef/name, valueFrom: {variable: identityName}}
  - name: sshPublicKey
    enabledIf: "{{ if .sshPublicKey }}true{{ end }}"
    definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureMachineTemplate
        matchResources:
          controlPlane: true
          machineDeploymentClass: {names: [worker]}
      jsonPatches:
      - {op: add, path: /spec/template/spec/sshPublicKey, valueFrom: {variable: sshPublicKey}}
  - name: controlPlane
    definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureMachineTemplate
        matchResources: {controlPlane: true}
      jsonPatches:
      - {op: add, path: /spec/template/spec/vmSize, valueFrom: {variable: controlPlaneSize}}
      - {op: add, path: /spec/template/spec/identity, valueFrom: {variable: controlPlaneIdentity}}
      - {op: add, path: /spec/template/spec/userAssignedIdentities, valueFrom: {variable: controlPlaneIdentities}}
    - selector:
        apiVersion: controlplane.cluster.x-k8s.io/v1beta2
        kind: KubeadmControlPlaneTemplate
        matchResources: {controlPlane: true}
      jsonPatches:
      - op: add
        path: /spec/template/spec/kubeadmConfigSpec/files
        valueFrom:
          template: |
            - path: /etc/kubernetes/azure.json
              owner: root:root
              permissions: "0644"
              contentFrom:
                secret:
                  name: {{ .builtin.controlPlane.machineTemplate.infrastructureRef.name }}-azure-json
                  key: control-plane-azure.json
  - name: workers
    definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureMachineTemplate
        matchResources:
          machineDeploymentClass: {names: [worker]}
      jsonPatches:
      - {op: add, path: /spec/template/spec/vmSize, valueFrom: {variable: workerSize}}
    - selector:
        apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
        kind: KubeadmConfigTemplate
        matchResources:
          machineDeploymentClass: {names: [worker]}
      jsonPatches:
      - op: add
        path: /spec/template/spec/files
        valueFrom:
          template: |
            - path: /etc/kubernetes/azure.json
              owner: root:root
              permissions: "0644"
              contentFrom:
                secret:
                  name: {{ .builtin.machineDeployment.infrastructureRef.name }}-azure-json
                  key: worker-node-azure.json
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterTemplate
metadata:
  name: azure-kubeadm
spec:
  template:
    spec:
      location: set-by-the-class
      identityRef: {kind: AzureClusterIdentity, name: set-by-the-class}
      networkSpec:
        subnets:
        - {name: control-plane-subnet, role: control-plane}
        - {name: node-subnet, role: node}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: azure-kubeadm
spec:
  template:
    spec:
      kubeadmConfigSpec:
        clusterConfiguration:
          controllerManager:
            extraArgs:
            - {name: cloud-provider, value: external}
            - {name: allocate-node-cidrs, value: "false"}
          etcd:
            local:
              dataDir: /var/lib/etcd-disk/data
        initConfiguration:
          nodeRegistration: &node
            name: '{{ ds.meta_data["local_hostname"] }}'
            kubeletExtraArgs:
            - {name: cloud-provider, value: external}
        joinConfiguration:
          nodeRegistration: *node
        diskSetup:
          partitions:
          - {device: /dev/disk/azure/scsi1/lun0, tableType: gpt, layout: true, overwrite: false}
          filesystems:
          - {device: /dev/disk/azure/scsi1/lun0, filesystem: ext4, label: etcd}
        mounts:
        - [LABEL=etcd, /var/lib/etcd-disk]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: azure-kubeadm-control-plane
spec:
  template:
    spec:
      vmSize: set-by-the-class
      osDisk: {osType: Linux, diskSizeGB: 64}
      dataDisks:
      - {nameSuffix: etcd, lun: 0, diskSizeGB: 256}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: azure-kubeadm-worker
spec:
  template:
    spec:
      vmSize: set-by-the-class
      osDisk: {osType: Linux, diskSizeGB: 128}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: azure-kubeadm-worker
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: '{{ ds.meta_data["local_hostname"] }}'
          kubeletExtraArgs:
          - {name: cloud-provider, value: external}
