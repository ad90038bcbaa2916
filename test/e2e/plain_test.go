package e2e_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/env"
	"github.com/capaz-project/capaz/v2/test/env/stack"
)

// newSiteAt returns an empty site in a stack of the spec's own.
func newSiteAt(ctx context.Context, s *stack.Stack) site {
	GinkgoHelper()
	return siteAt(s, must(s.NewNamespace(ctx, "e2e")), string(uuid.NewUUID()))
}

// parse reads a manifest into the site's namespace. The arguments are those of fmt.Sprintf.
func (s site) parse(format string, args ...any) env.Objects {
	GinkgoHelper()
	return must(env.ParseObjects(fmt.Appendf(nil, format, args...))).In(s.namespace)
}

// plainCluster is a cluster named "plain" that needs nothing of Cluster API but its core.
func (s site) plainCluster() env.Objects {
	GinkgoHelper()
	return s.parse(`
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
`, stack.ClientSecret, stack.BootstrapData, azuresim.TenantID, azuresim.ClientID, s.subscription)
}

// fromSecret is the bootstrap of a Machine that needs no bootstrap provider.
const fromSecret = "{dataSecretName: plain}"

// plainMachine is a machine of that cluster.
func (s site) plainMachine(name, bootstrap string) env.Objects {
	GinkgoHelper()
	return s.parse(`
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

// expectProvisioned waits until Cluster API has taken note of the site's cluster and of this many VMs.
func (s site) expectProvisioned(ctx context.Context, machines int) {
	GinkgoHelper()
	Eventually(ctx, s.states("Cluster")).Should(ConsistOf("Provisioned"))
	if machines > 0 {
		Eventually(ctx, s.states("AzureMachine")).Should(And(HaveLen(machines), HaveEach("Ready")))
		Eventually(ctx, s.states("Machine")).Should(And(HaveLen(machines), HaveEach("Provisioned")))
	}
}
