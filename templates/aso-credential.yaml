# The service principal that the aks-aso clusters of one namespace sign in with.
apiVersion: v1
kind: Secret
metadata:
  name: aso-credential
  namespace: ${NAMESPACE:=default}
  labels:
    clusterctl.cluster.x-k8s.io/move: "true"
stringData:
  AZURE_SUBSCRIPTION_ID: ${AZURE_SUBSCRIPTION_ID}
  AZURE_TENANT_ID: ${AZURE_TENANT_ID}
  AZURE_CLIENT_ID: ${AZURE_CLIENT_ID}
data:
  AZURE_CLIENT_SECRET: ${AZURE_CLIENT_SECRET_B64}
