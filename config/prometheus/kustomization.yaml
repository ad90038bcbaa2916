# For the Prometheus Operator. Not part of the default installation, which needs none of its CRDs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- reader.yaml
- podmonitor.yaml
- alerts.yaml
