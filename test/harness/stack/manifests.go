package stack

import (
	"fmt"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// FromSecret is the bootstrap of a Machine that needs no bootstrap provider.
const FromSecret = "{dataSecretName: plain}"

// PlainCluster is the manifest of a cluster named "plain" that needs nothing of Cluster API but its core.
func PlainCluster(subscription string) string {
	return fmt.Sprintf(`---
apiVersion: v1
kind: Secret
metadata: {name: plain}
stringData: {clientSecret: %s, value: %s}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata: {name: plain}
spec: {type: ServicePrincipal, tenantID: %s, clientID: %s, clientSecret: {name: plain}, allowedNamespaces: {}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata: {name: plain}
spec: {subscriptionID: %q, location: westus2, identityRef: {kind: AzureClusterIdentity, name: plain}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: plain}
spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: plain}}
`, ClientSecret, BootstrapData, azuresim.TenantID, azuresim.ClientID, subscription)
}

// PlainMachine is the manifest of a machine of that cluster.
func PlainMachine(name, bootstrap string) string {
	return fmt.Sprintf(`---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachine
metadata: {name: %[1]s}
spec: {vmSize: Standard_D2s_v3, osDisk: {osType: Linux}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: %[1]s}
spec:
  clusterName: plain
  version: v1.34.1
  bootstrap: %[2]s
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachine, name: %[1]s}
`, name, bootstrap)
}
