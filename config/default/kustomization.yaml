apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../crd
- ../admission
- ../rbac
- ../manager
labels:
# A Deployment's selector cannot change, so it must equal CAPZ's for capaz to replace it in place.
- includeSelectors: true
  pairs:
    cluster.x-k8s.io/provider: infrastructure-azure
