apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: blue}
spec:
  topology:
    classRef: {name: standard}
    version: v1.34.1
    variables: [{name: region, value: northeurope}]
    controlPlane: {replicas: 3}
    workers:
      machineDeployments:
      - {class: worker, name: small, replicas: 1}
      - {class: worker, name: big, replicas: 2, variables: {overrides: [{name: size, value: Standard_D8s_v3}]}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: standard}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterTemplate, name: standard}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: standard}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: standard}
  workers:
    machineDeployments:
    - class: worker
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: standard}
  variables:
  - {name: region, required: true, schema: {openAPIV3Schema: {type: string}}}
  - {name: size, required: true, schema: {openAPIV3Schema: {type: string, default: Standard_D4s_v3}}}
  - {name: edge, required: false, schema: {openAPIV3Schema: {type: string}}}
  patches:
  - name: place
    definitions:
    - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterTemplate, matchResources: {infrastructureCluster: true}}
      jsonPatches:
      - {op: replace, path: /spec/template/spec/location, valueFrom: {variable: region}}
      - {op: add, path: /spec/template/spec/resourceGroup, valueFrom: {template: "{{ .builtin.cluster.name | lower }}-rg"}}
  - name: edge
    enabledIf: "{{ if .edge }}true{{ end }}"
    definitions:
    - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterTemplate, matchResources: {infrastructureCluster: true}}
      jsonPatches:
      - {op: replace, path: /spec/template/spec/location, valueFrom: {variable: edge}}
  - name: size
    definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureMachineTemplate
        matchResources: {machineDeploymentClass: {names: ["work*"]}}
      jsonPatches:
      - {op: replace, path: /spec/template/spec/vmSize, valueFrom: {variable: size}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterTemplate
metadata: {name: standard}
spec: {template: {spec: {location: westus2, identityRef: {kind: AzureClusterIdentity, name: identity}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: standard}
spec: {template: {spec: {vmSize: Standard_D2s_v3, osDisk: {osType: Linux}}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: standard}
spec: {template: {spec: {kubeadmConfigSpec: {preKubeadmCommands: ["echo ${HOME}"]}}}}
