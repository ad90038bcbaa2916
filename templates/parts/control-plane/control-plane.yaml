apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: ${KUBERNETES_VERSION}
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AzureMachineTemplate
        name: ${CLUSTER_NAME}-control-plane
  kubeadmConfigSpec:
    clusterConfiguration:
      controllerManager:
        extraArgs:
        - {name: cloud-provider, value: external}
        - {name: allocate-node-cidrs, value: "false"}
      etcd:
        local:
          # kubeadm wants an empty folder, which the root of a file system is not.
          dataDir: /var/lib/etcd-disk/data
    initConfiguration:
      nodeRegistration: &node
        # The cloud provider finds a node's VM by its name.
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
    files:
    - path: /etc/kubernetes/azure.json
      owner: root:root
      permissions: "0644"
      contentFrom:
        secret:
          name: ${CLUSTER_NAME}-control-plane-azure-json
          key: control-plane-azure.json
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  template:
    spec:
      vmSize: ${AZURE_CONTROL_PLANE_MACHINE_TYPE:=Standard_D2s_v3}
      sshPublicKey: ${AZURE_SSH_PUBLIC_KEY_B64:=""}
      identity: ${AZURE_CONTROL_PLANE_IDENTITY:=None}
      userAssignedIdentities: ${AZURE_CONTROL_PLANE_IDENTITIES:=[]}
      osDisk:
        osType: Linux
        diskSizeGB: 64
      # A disk of its own keeps etcd's writes from waiting behind image pulls. Its size sets its IOPS.
      dataDisks:
      - {nameSuffix: etcd, lun: 0, diskSizeGB: 256}
