apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- azureclustertemplate.yaml
- azuremachinetemplate.yaml
- namespace.yaml
