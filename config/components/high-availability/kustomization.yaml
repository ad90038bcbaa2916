# Adds a standby manager, on another node if there is one, and keeps drains from evicting both at once.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- disruption-budget.yaml
patches:
- path: deployment.yaml
  target:
    kind: Deployment
    name: capz-controller-manager
