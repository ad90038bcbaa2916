# An AKS cluster, through the typed API.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- cluster.yaml
- pools.yaml
