# Leaves out both AKS APIs: their twelve CRDs, and the rights that only they need.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../default
patches:
- target:
    name: azure(aso)?managed.*|capz-kubeadm-bootstrap-managed-.*
  patch: |-
    $patch: delete
    kind: any
    metadata:
      name: any
- target:
    name: capz-base-manager-role
  patch: |-
    - {op: test, path: /rules/6/resources/0, value: configmaps}
    - {op: remove, path: /rules/6}
    - {op: test, path: /rules/5/resources/0, value: azuremanagedclusters/status}
    - {op: remove, path: /rules/5}
    - {op: test, path: /rules/4/resources/0, value: azuremanagedclusters}
    - {op: remove, path: /rules/4}
- target:
    kind: Deployment
  patch: |-
    - op: add
      path: /spec/template/spec/containers/0/args/-
      value: --feature-gates=ASOAPI=false
