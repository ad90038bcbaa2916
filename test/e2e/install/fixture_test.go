package install_test

import (
	"context"
	"encoding/base64"
	"os"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// fixture is a namespace and a subscription, and a clusterctl with the variables for them.
type fixture struct {
	namespace, subscription string
	ctl                     clusterctl
}

// newFixture creates the namespace, and the release's identity in it.
func newFixture(ctx context.Context, m management, ctl clusterctl, variables ...string) fixture {
	GinkgoHelper()
	f := fixture{namespace: must(m.NewNamespace(ctx, "team")), subscription: string(uuid.NewUUID())}
	f.ctl = ctl.on(m).with(
		"NAMESPACE="+f.namespace, "AZURE_SUBSCRIPTION_ID="+f.subscription, "AZURE_LOCATION=westus2",
		"AZURE_TENANT_ID="+azuresim.TenantID, "AZURE_CLIENT_ID="+azuresim.ClientID,
		"AZURE_CLIENT_SECRET_B64="+base64.StdEncoding.EncodeToString([]byte(stack.ClientSecret)),
	).with(variables...)
	Expect(m.Apply(ctx, f.fill(ctx, "identity.yaml")...)).To(Succeed())
	return f
}

// startWorkload runs the nodes of the fixture's kubeadm cluster, which is named demo. The kubeconfigs of its AKS
// clusters lead to the same API server.
func (f fixture) startWorkload(ctx context.Context, m management) {
	GinkgoHelper()
	cluster := client.ObjectKey{Namespace: f.namespace, Name: "demo"}
	nodes := must(m.StartAKSWorkload(ctx, cluster, f.subscription))
	Expect(nodes.StoreKubeconfig(ctx, m.Server, cluster)).To(Succeed())
}

// fill fills in the variables of one of the release's files.
func (f fixture) fill(ctx context.Context, file string) env.Objects {
	GinkgoHelper()
	return parse(f.ctl.run(ctx, "generate", "yaml", "--from", release(file)))
}

// generate makes a cluster with one worker from a flavor, of which "" is the default.
func (f fixture) generate(ctx context.Context, name, flavor string) (string, error) {
	return f.ctl.run(ctx, "generate", "cluster", name, "--flavor="+flavor, "--target-namespace="+f.namespace,
		"--kubernetes-version=v1.34.1", "--worker-machine-count=1")
}

// expectRunning waits until every cluster and machine of the fixture is up, and the provider's objects are ready.
func (f fixture) expectRunning(ctx context.Context, m management, machines int) {
	GinkgoHelper()
	Eventually(ctx, m.States(f.namespace, "Machine")).Should(And(HaveLen(machines), HaveEach("Running")))
	Eventually(ctx, m.States(f.namespace, "Cluster")).Should(HaveEach("Provisioned"))
	Eventually(ctx, m.States(f.namespace, activeKinds()...)).Should(HaveEach("Ready"))
}

// activeKinds are the provider's kinds but for the templates.
var activeKinds = sync.OnceValue(func() []string {
	var kinds []string
	for _, crd := range must(env.OwnCRDs()) {
		kinds = append(kinds, crd.Spec.Names.Kind)
	}
	return slices.DeleteFunc(kinds, func(kind string) bool { return strings.HasSuffix(kind, "Template") })
})

// releasedFlavors are those that the release has a template for.
func releasedFlavors() (flavors []string) {
	GinkgoHelper()
	for _, file := range must(os.ReadDir(release())) {
		if rest, ok := strings.CutPrefix(file.Name(), "cluster-template"); ok {
			flavors = append(flavors, strings.TrimPrefix(strings.TrimSuffix(rest, ".yaml"), "-"))
		}
	}
	return flavors
}
