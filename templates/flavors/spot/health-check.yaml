apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  clusterName: ${CLUSTER_NAME}
  selector:
    matchLabels:
      cluster.x-k8s.io/deployment-name: ${CLUSTER_NAME}-workers
  checks:
    # Machines get no provider ID on their Node until you have installed the cloud provider.
    nodeStartupTimeoutSeconds: 1800
    unhealthyNodeConditions:
    - {type: Ready, status: Unknown, timeoutSeconds: 300}
