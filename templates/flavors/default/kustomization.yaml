# A kubeadm cluster with a public API server, and workers in a MachineDeployment.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../parts/control-plane
- ../../parts/workers
