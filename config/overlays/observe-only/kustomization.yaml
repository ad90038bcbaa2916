# A manager that runs beside CAPZ, writes nothing, and reports what it would change. It is one Deployment, under an
# account of its own that can only read.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../manager
- account.yaml
patches:
- patch: |-
    $patch: delete
    apiVersion: v1
    kind: Namespace
    metadata:
      name: capz-system
- target:
    kind: Deployment
  options:
    allowNameChange: true
  patch: |-
    - {op: replace, path: /metadata/name, value: capaz-observer}
    - {op: replace, path: /spec/template/spec/serviceAccountName, value: capaz-observer}
    - {op: test, path: /spec/template/spec/containers/0/args/0, value: --leader-elect=true}
    - {op: replace, path: /spec/template/spec/containers/0/args/0, value: --observe-only=true}
labels:
# With CAPZ's labels, its Service would send webhook calls here, and clusterctl would take this for a part of it.
- includeSelectors: true
  pairs:
    control-plane: capaz-observer
