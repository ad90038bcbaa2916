# For Cluster API before 1.11, and for programs that decode AzureClusters with CAPZ's types, in which
# status.failureDomains is a map. Cluster API plans to drop this contract in 1.16.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../default
components:
- ../../components/v1beta1-contract
