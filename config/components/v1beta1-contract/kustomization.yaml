# Puts the three kinds that can follow only one of Cluster API's contracts under v1beta1. The others declare both.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target:
    kind: CustomResourceDefinition
    name: azure(cluster|(aso)?managedcontrolplane)s.infrastructure.cluster.x-k8s.io
  patch: |-
    - {op: replace, path: /metadata/labels/cluster.x-k8s.io~1v1beta1, value: v1beta1}
    - {op: replace, path: /metadata/labels/cluster.x-k8s.io~1v1beta2, value: ""}
# This is for a manager that may not read the CRDs.
- target:
    kind: Deployment
    name: capz-controller-manager
  patch: |-
    - op: add
      path: /spec/template/spec/containers/0/args/-
      value: --azurecluster-contract=v1beta1
