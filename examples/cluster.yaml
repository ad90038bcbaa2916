# A kubeadm cluster of one control plane node and two workers, in a resource
# group and network of its own. `make demo` builds this file as it stands.
#
# Before you apply it, apply identity.yaml and set subscriptionID below. The
# nodes turn Ready once you install a CNI plugin and cloud-provider-azure in the
# new cluster, as docs/templates.md shows.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: hello
  namespace: default
spec:
  clusterNetwork:
    pods:
      cidrBlocks: [192.168.0.0/16]
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: AzureCluster
    name: hello
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: hello-control-plane
---
# The group, network, subnets, NAT gateway and load balancer all have defaults.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: hello
  namespace: default
spec:
  subscriptionID: 11111111-2222-3333-4444-555555555555
  location: westus2
  identityRef:
    kind: AzureClusterIdentity
    name: azure
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: hello-control-plane
  namespace: default
spec:
  replicas: 1
  version: v1.34.1
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AzureMachineTemplate
        name: hello-control-plane
  kubeadmConfigSpec:
    clusterConfiguration:
      controllerManager:
        extraArgs:
          - {name: cloud-provider, value: external}
          - {name: allocate-node-cidrs, value: "false"}
    initConfiguration:
      nodeRegistration:
        # The cloud provider finds a node's VM by its name.
        name: '{{ ds.meta_data["local_hostname"] }}'
        kubeletExtraArgs:
          - {name: cloud-provider, value: external}
    joinConfiguration:
      nodeRegistration:
        name: '{{ ds.meta_data["local_hostname"] }}'
        kubeletExtraArgs:
          - {name: cloud-provider, value: external}
    files:
      # capaz writes the cloud provider's settings to <template>-azure-json. They
      # hold the client secret unless the machines have a managed identity.
      - path: /etc/kubernetes/azure.json
        owner: root:root
        permissions: "0644"
        contentFrom:
          secret:
            name: hello-control-plane-azure-json
            key: control-plane-azure.json
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: hello-control-plane
  namespace: default
spec:
  template:
    spec:
      vmSize: Standard_D2s_v3
      osDisk:
        osType: Linux
        diskSizeGB: 128
      # To sign in to the nodes, add sshPublicKey: the output of `base64 -w0 < key.pub`.
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: hello-workers
  namespace: default
spec:
  clusterName: hello
  replicas: 2
  selector:
    matchLabels:
      pool: hello-workers
  template:
    metadata:
      labels:
        pool: hello-workers
    spec:
      clusterName: hello
      version: v1.34.1
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: hello-workers
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AzureMachineTemplate
        name: hello-workers
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: hello-workers
  namespace: default
spec:
  template:
    spec:
      vmSize: Standard_D2s_v3
      osDisk:
        osType: Linux
        diskSizeGB: 64
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: hello-workers
  namespace: default
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: '{{ ds.meta_data["local_hostname"] }}'
          kubeletExtraArgs:
            - {name: cloud-provider, value: external}
      files:
        - path: /etc/kubernetes/azure.json
          owner: root:root
          permissions: "0644"
          contentFrom:
            secret:
              name: hello-workers-azure-json
              key: worker-node-azure.json
