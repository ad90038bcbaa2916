# The same as the default installation. It is here for the kustomizations that refer to it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../default
