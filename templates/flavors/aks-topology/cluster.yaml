apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  clusterNetwork:
    services:
      cidrBlocks: [192.168.0.0/16]
  topology:
    classRef:
      name: azure-aks
    version: ${KUBERNETES_VERSION}
    workers:
      machinePools:
      - class: system
        name: system
        replicas: ${AKS_SYSTEM_NODE_COUNT:=2}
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
    - name: workerSize
      value: ${AZURE_NODE_MACHINE_TYPE:=Standard_D2s_v3}
