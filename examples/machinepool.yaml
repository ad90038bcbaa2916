# A pool of nodes for the cluster in cluster.yaml, in a scale set across three zones.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: hello-pool
  namespace: default
spec:
  clusterName: hello
  replicas: 3
  failureDomains: ["1", "2", "3"]
  template:
    spec:
      clusterName: hello
      version: v1.34.1
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfig
          name: hello-pool
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AzureMachinePool
        name: hello-pool
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachinePool
metadata:
  name: hello-pool
  namespace: default
spec:
  # A change to the template replaces the nodes, one at a time and each after its successor is ready.
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    vmSize: Standard_D2s_v3
    osDisk:
      osType: Linux
      diskSizeGB: 64
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata:
  name: hello-pool
  namespace: default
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
          name: hello-pool-azure-json
          key: worker-node-azure.json
