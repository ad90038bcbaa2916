apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: capz-controller-manager
  namespace: capz-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-azure
spec:
  # Unlike minAvailable, this blocks no drain after the Deployment is scaled down to one.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      control-plane: capz-controller-manager
      cluster.x-k8s.io/provider: infrastructure-azure
