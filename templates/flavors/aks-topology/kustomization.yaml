# An AKS cluster of the class in clusterclass-azure-aks.yaml, which clusterctl adds if the namespace lacks it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- cluster.yaml
