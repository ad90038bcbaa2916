# Moves AzureCluster to Cluster API's v1beta2 contract, under which status.failureDomains is a list.
# Programs that read or write that field with CAPZ's types know only the map, and stop working.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../default
patches:
- target:
    kind: CustomResourceDefinition
    name: azurecluster(template)?s.infrastructure.cluster.x-k8s.io
  patch: |-
    - op: move
      from: /metadata/labels/cluster.x-k8s.io~1v1beta1
      path: /metadata/labels/cluster.x-k8s.io~1v1beta2
