# A service principal that capaz signs in with. Replace the secret and both IDs, and
# give the principal the Contributor role on the subscription.
apiVersion: v1
kind: Secret
metadata:
  name: azure-credentials
  namespace: default
  labels:
    clusterctl.cluster.x-k8s.io/move: "true"
stringData:
  clientSecret: replace-with-the-client-secret
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata:
  name: azure
  namespace: default
  labels:
    clusterctl.cluster.x-k8s.io/move-hierarchy: "true"
spec:
  type: ServicePrincipal
  tenantID: 99999999-2222-3333-4444-555555555555
  clientID: 88888888-2222-3333-4444-555555555555
  clientSecret:
    name: azure-credentials
    namespace: default
  allowedNamespaces:
    list: [default]
