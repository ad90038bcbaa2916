# Adds capaz's health checks to a kustomization that installs Argo CD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- path: health.yaml
  target:
    kind: ConfigMap
    name: argocd-cm
