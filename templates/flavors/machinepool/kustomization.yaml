# A kubeadm cluster whose workers are a scale set.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../parts/control-plane
- pool.yaml
