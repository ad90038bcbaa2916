apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  clusterNetwork:
    pods:
      cidrBlocks:
      - ${POD_CIDR:=192.168.0.0/16}
  topology:
    classRef:
      name: azure-kubeadm
    version: ${KUBERNETES_VERSION}
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
    workers:
      machineDeployments:
      - class: worker
        name: workers
        replicas: ${WORKER_MACHINE_COUNT}
    variables:
    - name: subscriptionID
      value: ${AZURE_SUBSCRIPTION_ID}
    - name: location
      value: ${AZURE_LOCATION}
    - name: resourceGroup
      value: ${AZURE_RESOURCE_GROUP:=${CLUSTER_NAME}}
    - name: identityName
      value: ${CLUSTER_IDENTITY_NAME:=azure}
    - name: sshPublicKey
      value: ${AZURE_SSH_PUBLIC_KEY_B64:=""}
    - name: controlPlaneSize
      value: ${AZURE_CONTROL_PLANE_MACHINE_TYPE:=Standard_D2s_v3}
    - name: controlPlaneIdentity
      value: ${AZURE_CONTROL_PLANE_IDENTITY:=None}
    - name: controlPlaneIdentities
      value: ${AZURE_CONTROL_PLANE_IDENTITIES:=[]}
    - name: workerSize
      value: ${AZURE_NODE_MACHINE_TYPE:=Standard_D2s_v3}
