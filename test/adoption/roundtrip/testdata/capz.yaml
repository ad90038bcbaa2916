# The parts of a release of CAPZ that take over a setting, or write over one. The suite adds CAPZ's CRDs.
apiVersion: v1
kind: Namespace
metadata: {name: capz-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: capz-manager, namespace: capz-system}
---
apiVersion: v1
kind: Secret
metadata: {name: capz-manager-bootstrap-credentials, namespace: capz-system}
data:
  subscription-id: ${AZURE_SUBSCRIPTION_ID_B64:=""}
---
apiVersion: v1
kind: Secret
metadata: {name: aso-controller-settings, namespace: capz-system}
stringData:
  AZURE_CLIENT_ID: ""
  AZURE_SUBSCRIPTION_ID: ""
  AZURE_TENANT_ID: ""
  AZURE_AUTHORITY_HOST: ${AZURE_AUTHORITY_HOST:=""}
  AZURE_RESOURCE_MANAGER_AUDIENCE: ${AZURE_RESOURCE_MANAGER_AUDIENCE:=""}
  AZURE_RESOURCE_MANAGER_ENDPOINT: ${AZURE_RESOURCE_MANAGER_ENDPOINT:=""}
  AZURE_SYNC_PERIOD: ${AZURE_SYNC_PERIOD:=""}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: capz-controller-manager, namespace: capz-system}
spec:
  selector:
    matchLabels: &selector {control-plane: capz-controller-manager, cluster.x-k8s.io/provider: infrastructure-azure}
  template:
    metadata: {labels: *selector}
    spec:
      serviceAccountName: capz-manager
      containers:
      - name: manager
        image: example.com/cluster-api-azure-controller:v1.28.1
        args: [--leader-elect, "--feature-gates=AKSResourceHealth=${EXP_AKS_RESOURCE_HEALTH:=false}"]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: azureserviceoperator-controller-manager, namespace: capz-system}
spec:
  selector:
    matchLabels: &selector {control-plane: controller-manager}
  template:
    metadata: {labels: *selector}
    spec:
      containers: [{name: manager, image: "example.com/azureserviceoperator:v2.20.0"}]
