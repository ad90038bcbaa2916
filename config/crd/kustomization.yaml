apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- bases/infrastructure.cluster.x-k8s.io_azureasomanagedclusters.yaml
- bases/infrastructure.cluster.x-k8s.io_azureasomanagedclustertemplates.yaml
- bases/infrastructure.cluster.x-k8s.io_azureasomanagedcontrolplanes.yaml
- bases/infrastructure.cluster.x-k8s.io_azureasomanagedcontrolplanetemplates.yaml
- bases/infrastructure.cluster.x-k8s.io_azureasomanagedmachinepools.yaml
- bases/infrastructure.cluster.x-k8s.io_azureasomanagedmachinepooltemplates.yaml
- bases/infrastructure.cluster.x-k8s.io_azureclusteridentities.yaml
- bases/infrastructure.cluster.x-k8s.io_azureclusters.yaml
- bases/infrastructure.cluster.x-k8s.io_azureclustertemplates.yaml
- bases/infrastructure.cluster.x-k8s.io_azuremachinepoolmachines.yaml
- bases/infrastructure.cluster.x-k8s.io_azuremachinepools.yaml
- bases/infrastructure.cluster.x-k8s.io_azuremachinepooltemplates.yaml
- bases/infrastructure.cluster.x-k8s.io_azuremachines.yaml
- bases/infrastructure.cluster.x-k8s.io_azuremachinetemplates.yaml
- bases/infrastructure.cluster.x-k8s.io_azuremanagedclusters.yaml
- bases/infrastructure.cluster.x-k8s.io_azuremanagedclustertemplates.yaml
- bases/infrastructure.cluster.x-k8s.io_azuremanagedcontrolplanes.yaml
- bases/infrastructure.cluster.x-k8s.io_azuremanagedcontrolplanetemplates.yaml
- bases/infrastructure.cluster.x-k8s.io_azuremanagedmachinepools.yaml
- bases/infrastructure.cluster.x-k8s.io_azuremanagedmachinepooltemplates.yaml
labels:
# clusterctl move sees only CRDs with this label.
- pairs:
    clusterctl.cluster.x-k8s.io: ""
# Deleting a CRD deletes every object of its kind, so GitOps tools must never prune one.
commonAnnotations:
  kustomize.toolkit.fluxcd.io/prune: disabled
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
