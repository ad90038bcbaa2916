# A manager for the namespace that it runs in, with a Role and nothing that is cluster-wide.
# An administrator applies config/crd and config/admission for each release.
# Set `namespace` in a kustomization of your own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: capz-system
resources:
- ../../rbac
- ../../manager
- role-binding.yaml
patches:
- target:
    name: capz-system|capz-manager-role(binding)?|capz-kubeadm-bootstrap-managed-.*
  patch: |-
    $patch: delete
    kind: any
    metadata:
      name: any
- target:
    name: capz-base-manager-role
  options:
    allowKindChange: true
  patch: |-
    - {op: replace, path: /kind, value: Role}
    - {op: remove, path: /metadata/labels}
    - {op: test, path: /rules/3/resources/0, value: subjectaccessreviews}
    - {op: remove, path: /rules/3}
    - {op: test, path: /rules/2/resources/0, value: tokenreviews}
    - {op: remove, path: /rules/2}
    - {op: test, path: /rules/1/resources/0, value: customresourcedefinitions}
    - {op: remove, path: /rules/1}
- target:
    kind: Deployment
  patch: |-
    - op: add
      path: /spec/template/spec/containers/0/args/-
      value: --namespace=$(POD_NAMESPACE)
    # This manager may not read the contract that config/crd declares.
    - op: add
      path: /spec/template/spec/containers/0/args/-
      value: --azurecluster-contract=v1beta2
labels:
- includeSelectors: true
  pairs:
    cluster.x-k8s.io/provider: infrastructure-azure
