# The subscription of clusters that name none.
apiVersion: v1
kind: Secret
metadata:
  name: capz-manager-bootstrap-credentials
  namespace: capz-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-azure
type: Opaque
data:
  subscription-id: ${AZURE_SUBSCRIPTION_ID_B64:=""}
