# A kubeadm cluster whose workers are spot VMs, and are replaced when Azure evicts them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../default
- health-check.yaml
patches:
- target:
    kind: AzureMachineTemplate
    name: .*-workers
  patch: |-
    - op: add
      path: /spec/template/spec/spotVMOptions
      value: {evictionPolicy: Delete}
