# The service principal that the clusters of one namespace sign in with. Every flavor but aks-aso uses it.
apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_IDENTITY_NAME:=azure}-credentials
  namespace: ${NAMESPACE:=default}
  labels:
    clusterctl.cluster.x-k8s.io/move: "true"
data:
  clientSecret: ${AZURE_CLIENT_SECRET_B64}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata:
  name: ${CLUSTER_IDENTITY_NAME:=azure}
  namespace: ${NAMESPACE:=default}
  labels:
    clusterctl.cluster.x-k8s.io/move-hierarchy: "true"
spec:
  type: ServicePrincipal
  tenantID: ${AZURE_TENANT_ID}
  clientID: ${AZURE_CLIENT_ID}
  clientSecret:
    name: ${CLUSTER_IDENTITY_NAME:=azure}-credentials
    namespace: ${NAMESPACE:=default}
  allowedNamespaces:
    list:
    - ${NAMESPACE:=default}
