# The outline of an installation of CAPZ by clusterctl. The suite adds the provider's labels and the webhooks.
apiVersion: apps/v1
kind: Deployment
metadata: {name: capz-controller-manager, namespace: capz-system}
spec:
  replicas: 2
  selector:
    matchLabels: &selector {control-plane: capz-controller-manager, cluster.x-k8s.io/provider: infrastructure-azure}
  template:
    metadata: {labels: *selector}
    spec:
      serviceAccountName: capz-manager
      nodeSelector: {pool: system}
      containers:
      - name: manager
        image: example.com/cluster-api-azure-controller:v1.26.0
        args: [--leader-elect, "--feature-gates=MachinePool=true,APIServerILB=true", --v=2]
        env: [{name: HTTPS_PROXY, value: "http://proxy.example.com"}]
        ports: [{name: webhook-server, containerPort: 9443}]
        volumeMounts: [{name: cert, mountPath: /tmp/k8s-webhook-server/serving-certs}, {name: authority, mountPath: /etc/ssl/own}]
      volumes:
      - {name: cert, secret: {secretName: capz-webhook-service-cert}}
      - {name: authority, configMap: {name: authority}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: capz-manager, namespace: capz-system, annotations: {azure.workload.identity/client-id: theirs}}
---
apiVersion: v1
kind: Secret
metadata: {name: capz-manager-bootstrap-credentials, namespace: capz-system}
stringData: {subscription-id: theirs}
---
apiVersion: v1
kind: Service
metadata: {name: capz-webhook-service, namespace: capz-system}
spec: {clusterIP: None}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: capz-serving-cert, namespace: capz-system}
---
apiVersion: v1
kind: Secret
metadata: {name: capz-webhook-service-cert, namespace: capz-system, annotations: {cert-manager.io/certificate-name: capz-serving-cert}}
---
apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3
kind: Provider
metadata: {name: infrastructure-azure, namespace: capz-system}
providerName: azure
type: InfrastructureProvider
version: v1.26.0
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
      containers: [{name: manager, image: "example.com/azureserviceoperator:v2.19.0"}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: azureserviceoperator-default, namespace: capz-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: azureserviceoperator-manager-role}
---
apiVersion: v1
kind: Secret
metadata: {name: aso-controller-settings, namespace: capz-system}
stringData: {AZURE_CLIENT_ID: "", AZURE_USER_AGENT_SUFFIX: cluster-api-provider-azure/v1.26.0}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: controllers-leader-election-azinfra-generated, namespace: capz-system}
