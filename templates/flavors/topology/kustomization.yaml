# A cluster of the class in clusterclass-azure-kubeadm.yaml, which clusterctl adds if the namespace lacks it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- cluster.yaml
