# A kubeadm cluster whose workers keep their OS disk on the host.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../default
patches:
- target:
    kind: AzureMachineTemplate
    name: .*-workers
  patch: |-
    - op: replace
      path: /spec/template/spec/osDisk
      value:
        osType: Linux
        # It must fit in the size's cache, which is 50 GiB on the default size.
        diskSizeGB: 50
        cachingType: ReadOnly
        diffDiskSettings: {option: Local}
