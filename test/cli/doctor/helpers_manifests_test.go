package doctor_test

import (
	"fmt"
	"time"
)

const (
	secret = `
apiVersion: v1
kind: Secret
metadata: {name: %s, annotations: {copy: ` + planted + `}, %s}
stringData: {clientSecret: ` + planted + `}`

	servicePrincipal = `
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata: {name: %s}
spec:
  type: ServicePrincipal
  tenantID: 99999999-2222-3333-4444-555555555555
  clientID: 88888888-2222-3333-4444-555555555555
  clientSecret: {name: %[1]s}
  allowedNamespaces: %s`

	azureCluster = `
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata: {name: %[1]s, %[3]s}
spec: {location: westus2, identityRef: {kind: AzureClusterIdentity, name: %[2]s}}
%[4]s`

	azureMachine = `
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachine
metadata: {name: %s, %s}
spec: {vmSize: Standard_B2s, osDisk: {osType: Linux}}
status: %s`

	ready = `{ready: true, conditions: [{type: Ready, status: "True", lastTransitionTime: "2020-01-01T00:00:00Z"}]}`
)

func unready(reason, severity string, age time.Duration) string {
	return fmt.Sprintf(
		`{conditions: [{type: Ready, status: "False", reason: %s, severity: %s, message: "as\e[2J Azure\nsays",
			lastTransitionTime: %q}]}`,
		reason, severity, time.Now().Add(-age).UTC().Format(time.RFC3339))
}

// admission is for a resource that no spec writes, so the API server never calls it.
const admission = `
apiVersion: admissionregistration.k8s.io/v1
kind: %s
metadata: {name: %s, labels: {cluster.x-k8s.io/provider: infrastructure-azure}}
webhooks:
- name: hook.example.com
  clientConfig: {service: {namespace: %s, name: %s}}
  failurePolicy: %s
  rules: [{apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: ["*"], operations: [UPDATE], resources: [%s]}]
  sideEffects: None
  admissionReviewVersions: [v1]`
