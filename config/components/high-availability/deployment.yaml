apiVersion: apps/v1
kind: Deployment
metadata:
  name: capz-controller-manager
spec:
  replicas: 2
  template:
    spec:
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        # A management cluster may have only one node.
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            control-plane: capz-controller-manager
        # The pods that a roll-out is about to remove must not decide where the new ones go.
        matchLabelKeys: [pod-template-hash]
