# A kubeadm cluster with workers in MachineDeployments or scale sets. The topology flavor uses this class.
# Applying it must roll no machine of a Cluster that an earlier release of it made, so a patch for a new variable changes
# nothing until that variable is set.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: azure-kubeadm
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterTemplate, name: azure-kubeadm}
  controlPlane:
    # The patches look for this -cp- and for the -md- below, which the class of v2.0 did not put in names.
    naming: {template: "{{ .cluster.name }}-cp-{{ .random }}"}
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: azure-kubeadm}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: azure-kubeadm-control-plane}
  workers:
    machineDeployments:
    - class: worker
      naming: {template: "{{ .cluster.name }}-md-{{ .machineDeployment.topologyName }}-{{ .random }}"}
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: azure-kubeadm-worker}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: azure-kubeadm-worker}
    machinePools:
    - class: worker
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: azure-kubeadm-worker}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachinePoolTemplate, name: azure-kubeadm-worker}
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
    schema: &identities
      openAPIV3Schema:
        type: array
        description: The identities for UserAssigned. The cloud provider signs in with the first.
        default: []
        items:
          type: object
          required: [providerID]
          properties:
            providerID: {type: string}
  - name: workerSize
    required: true
    schema:
      openAPIV3Schema: {type: string, description: The VM size of workers. A deployment or a pool can override it., default: Standard_D2s_v3}
  - name: workerIdentity
    required: true
    schema:
      openAPIV3Schema:
        type: string
        description: The managed identity of the workers' VMs. A deployment or a pool can override it.
        enum: [None, SystemAssigned, UserAssigned]
        default: None
  - name: workerIdentities
    required: true
    schema: *identities
  - name: spot
    required: false
    schema:
      openAPIV3Schema: {type: boolean, description: Whether workers are spot VMs. A deployment or a pool can override it.}
  - name: tags
    required: false
    schema:
      openAPIV3Schema:
        type: object
        description: Tags for the cluster's Azure resources, its VMs and scale sets included.
        additionalProperties: {type: string}
  - name: network
    required: false
    schema:
      openAPIV3Schema:
        type: object
        description: The virtual network. One that exists is used as it is, and one that is missing is created.
        properties:
          name: {type: string}
          resourceGroup: {type: string}
          cidrBlocks: {type: array, items: {type: string}}
          peerings:
            type: array
            description: The networks to peer with. A private API server's name is resolved in them too.
            items:
              type: object
              required: [remoteVnetName]
              properties:
                remoteVnetName: {type: string}
                resourceGroup: {type: string}
  - name: subnets
    required: false
    schema:
      openAPIV3Schema:
        type: array
        description: One subnet each for the roles control-plane and node, or one for both with the role cluster.
        minItems: 1
        maxItems: 2
        items:
          type: object
          required: [name, role]
          properties:
            name: {type: string}
            role: {type: string, enum: [control-plane, node, cluster]}
            cidrBlocks: {type: array, items: {type: string}}
            securityGroup: &named
              type: object
              required: [name]
              properties:
                name: {type: string}
            routeTable: *named
            natGateway: *named
  - name: privateAPIServer
    required: true
    schema:
      openAPIV3Schema:
        type: boolean
        description: Whether the API server is behind an internal load balancer, and has no public address.
        default: false
        x-kubernetes-validations:
        - rule: self == oldSelf
          message: "privateAPIServer cannot change: restore it, or create a new Cluster"
  - name: privateAPIServerIP
    required: true
    schema:
      openAPIV3Schema:
        type: string
        description: The address of a private API server, which must be a free one of the control plane's subnet.
        default: 10.0.0.100
  - name: azureJSONPerIdentity
    required: false
    schema:
      openAPIV3Schema:
        type: boolean
        description: >-
          Gives a Cluster that was created with the class of capaz v2.0 one roll-out for each change of its machines, not
          two. Setting it replaces all machines once. Newer Clusters do not need it.
  patches:
  - name: cluster
    definitions:
    - selector: &cluster
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureClusterTemplate
        matchResources: {infrastructureCluster: true}
      jsonPatches:
      - {op: add, path: /spec/template/spec/subscriptionID, valueFrom: {variable: subscriptionID}}
      - {op: add, path: /spec/template/spec/location, valueFrom: {variable: location}}
      - {op: add, path: /spec/template/spec/resourceGroup, valueFrom: {variable: resourceGroup}}
      - {op: add, path: /spec/template/spec/identityRef/name, valueFrom: {variable: identityName}}
  # Cluster API renames a machine template when it changes, and shows the new name to patches only a reconcile later. So
  # bootstrap data names the azure.json of its identity. That of its template would make every change roll twice.
  # What the class of v2.0 created goes on naming the latter, since another name would replace every machine.
  - name: controlPlane
    definitions:
    - selector: &controlPlaneMachines
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureMachineTemplate
        matchResources: {controlPlane: true}
      jsonPatches:
      - {op: add, path: /spec/template/spec/vmSize, valueFrom: {variable: controlPlaneSize}}
      - {op: add, path: /spec/template/spec/identity, valueFrom: {variable: controlPlaneIdentity}}
      - {op: add, path: /spec/template/spec/userAssignedIdentities, valueFrom: {variable: controlPlaneIdentities}}
    - selector: &controlPlane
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
                  {{- if or .azureJSONPerIdentity (hasPrefix (print .builtin.cluster.name "-cp-") .builtin.controlPlane.name) }}
                  name: {{ .builtin.cluster.name }}-azure-json-{{ lower .controlPlaneIdentity }}
                    {{- if and (eq .controlPlaneIdentity "UserAssigned") .controlPlaneIdentities -}}
                    -{{ (first .controlPlaneIdentities).providerID | sha256sum | trunc 10 }}{{ end }}
                  {{- else }}
                  name: {{ .builtin.controlPlane.machineTemplate.infrastructureRef.name }}-azure-json
                  {{- end }}
                  key: control-plane-azure.json
  - name: workers
    definitions:
    - selector: &workerMachines
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureMachineTemplate
        matchResources: {machineDeploymentClass: {names: [worker]}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/vmSize, valueFrom: {variable: workerSize}}
    - selector: &workerBootstrap
        apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
        kind: KubeadmConfigTemplate
        matchResources: {machineDeploymentClass: {names: [worker]}}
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
                  {{- if or .azureJSONPerIdentity (hasPrefix
                    (print .builtin.cluster.name "-md-" .builtin.machineDeployment.topologyName "-") .builtin.machineDeployment.name) }}
                  name: {{ .builtin.cluster.name }}-azure-json-{{ lower .workerIdentity }}
                    {{- if and (eq .workerIdentity "UserAssigned") .workerIdentities -}}
                    -{{ (first .workerIdentities).providerID | sha256sum | trunc 10 }}{{ end }}
                  {{- else }}
                  name: {{ .builtin.machineDeployment.infrastructureRef.name }}-azure-json
                  {{- end }}
                  key: worker-node-azure.json
  - name: pools
    definitions:
    - selector: &pools
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureMachinePoolTemplate
        matchResources: {machinePoolClass: {names: [worker]}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/location, valueFrom: {variable: location}}
      - {op: add, path: /spec/template/spec/template/vmSize, valueFrom: {variable: workerSize}}
    - selector:
        apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
        kind: KubeadmConfigTemplate
        matchResources: {machinePoolClass: {names: [worker]}}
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
                  name: {{ .builtin.machinePool.infrastructureRef.name }}-azure-json
                  key: worker-node-azure.json
  - name: sshPublicKey
    enabledIf: "{{ if .sshPublicKey }}true{{ end }}"
    definitions:
    - selector: *controlPlaneMachines
      jsonPatches:
      - {op: add, path: /spec/template/spec/sshPublicKey, valueFrom: {variable: sshPublicKey}}
    - selector: *workerMachines
      jsonPatches:
      - {op: add, path: /spec/template/spec/sshPublicKey, valueFrom: {variable: sshPublicKey}}
    - selector: *pools
      jsonPatches:
      - {op: add, path: /spec/template/spec/template/sshPublicKey, valueFrom: {variable: sshPublicKey}}
  - name: workerIdentity
    enabledIf: "{{ if or (ne .workerIdentity `None`) .workerIdentities }}true{{ end }}"
    definitions:
    - selector: *workerMachines
      jsonPatches:
      - {op: add, path: /spec/template/spec/identity, valueFrom: {variable: workerIdentity}}
      - {op: add, path: /spec/template/spec/userAssignedIdentities, valueFrom: {variable: workerIdentities}}
    - selector: *pools
      jsonPatches:
      - {op: add, path: /spec/template/spec/identity, valueFrom: {variable: workerIdentity}}
      - {op: add, path: /spec/template/spec/userAssignedIdentities, valueFrom: {variable: workerIdentities}}
  - name: spot
    enabledIf: "{{ if .spot }}true{{ end }}"
    definitions:
    - selector: *workerMachines
      jsonPatches:
      - {op: add, path: /spec/template/spec/spotVMOptions, value: {evictionPolicy: Delete}}
    - selector: *pools
      jsonPatches:
      - {op: add, path: /spec/template/spec/template/spotVMOptions, value: {evictionPolicy: Delete}}
  - name: tags
    enabledIf: "{{ if .tags }}true{{ end }}"
    definitions:
    - selector: *cluster
      jsonPatches:
      - {op: add, path: /spec/template/spec/additionalTags, valueFrom: {variable: tags}}
  - name: network
    enabledIf: "{{ if .network }}true{{ end }}"
    definitions:
    - selector: *cluster
      jsonPatches:
      - {op: add, path: /spec/template/spec/networkSpec/vnet, valueFrom: {variable: network}}
  - name: subnets
    enabledIf: "{{ if .subnets }}true{{ end }}"
    definitions:
    - selector: *cluster
      jsonPatches:
      - {op: add, path: /spec/template/spec/networkSpec/subnets, valueFrom: {variable: subnets}}
  - name: privateAPIServer
    enabledIf: "{{ if .privateAPIServer }}true{{ end }}"
    definitions:
    - selector: *cluster
      jsonPatches:
      - op: add
        path: /spec/template/spec/networkSpec/apiServerLB
        valueFrom:
          template: |
            type: Internal
            frontendIPs: [{name: api-server, privateIP: {{ toJson .privateAPIServerIP }} }]
      - op: add
        path: /spec/template/spec/networkSpec/privateDNSZoneName
        valueFrom: {template: "{{ .builtin.cluster.name }}.internal"}
      - {op: add, path: /spec/template/spec/networkSpec/controlPlaneOutboundLB, value: {frontendIPsCount: 1}}
    # A VM cannot reach itself through an internal load balancer, so each control plane node resolves the API server's
    # name to its own: the first node from the start, and the others once they have joined.
    - selector: *controlPlane
      jsonPatches:
      - op: add
        path: /spec/template/spec/kubeadmConfigSpec/preKubeadmCommands
        valueFrom:
          template: |
            - test ! -e /run/kubeadm/kubeadm.yaml || echo 127.0.0.1 apiserver.{{ .builtin.cluster.name }}.internal >>/etc/hosts
      - op: add
        path: /spec/template/spec/kubeadmConfigSpec/postKubeadmCommands
        valueFrom:
          template: |
            - test -e /run/kubeadm/kubeadm.yaml || echo 127.0.0.1 apiserver.{{ .builtin.cluster.name }}.internal >>/etc/hosts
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
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachinePoolTemplate
metadata:
  name: azure-kubeadm-worker
spec:
  template:
    spec:
      template:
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
